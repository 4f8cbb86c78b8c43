<?xml version="1.0" encoding="utf-8"?>
<testsuites name="maskcheck" tests="590" failures="0" errors="0" skipped="142">
  <testsuite name="keep-mask fast (maskcheck 0.1.0, cpu)" time="39.994" tests="15" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="1271" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=unfiltered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="keep-mask/runs" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="keep-mask/output" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="keep-mask/memory" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="keep-mask/input-unchanged" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="keep-mask/neg-inf" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="keep-mask/non-empty" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="keep-mask/ranking" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="keep-mask/off" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="keep-mask/greedy" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="keep-mask/top-k" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="keep-mask/top-p" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="keep-mask/min-p" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="keep-mask/combined" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="keep-mask/top-p-one" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="keep-mask/invariant" />
  </testsuite>
  <testsuite name="keep-mask fast-numba" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-numba" name="keep-mask">
      <skipped message="left to --profile nightly: on a CPU, fast runs the same kernels" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask fast-torch (maskcheck 0.1.0, cpu)" time="23.255" tests="15" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="1271" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=unfiltered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="keep-mask/runs" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="keep-mask/output" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="keep-mask/memory" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="keep-mask/input-unchanged" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="keep-mask/neg-inf" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="keep-mask/non-empty" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="keep-mask/ranking" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="keep-mask/off" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="keep-mask/greedy" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="keep-mask/top-k" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="keep-mask/top-p" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="keep-mask/min-p" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="keep-mask/combined" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="keep-mask/top-p-one" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="keep-mask/invariant" />
  </testsuite>
  <testsuite name="keep-mask fast-triton (maskcheck 0.1.0, triton-interpreter)" time="145.075" tests="15" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="106" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=unfiltered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="keep-mask/runs" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="keep-mask/output" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="keep-mask/memory" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="keep-mask/input-unchanged" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="keep-mask/neg-inf" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="keep-mask/non-empty" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="keep-mask/ranking" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="keep-mask/off" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="keep-mask/greedy" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="keep-mask/top-k" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="keep-mask/top-p" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="keep-mask/min-p" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="keep-mask/combined" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="keep-mask/top-p-one" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="keep-mask/invariant" />
  </testsuite>
  <testsuite name="keep-mask flashinfer-top-k" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="flashinfer-top-k" name="keep-mask">
      <skipped message="flashinfer-python is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask flashinfer-top-p" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="flashinfer-top-p" name="keep-mask">
      <skipped message="flashinfer-python is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask rl-kernel" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="rl-kernel" name="keep-mask">
      <skipped message="RL-Kernel is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask transformers (transformers 5.27.1, cpu)" time="20.868" tests="15" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="1266" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=argmax" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="keep-mask/runs" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="keep-mask/output" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="keep-mask/memory" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="keep-mask/input-unchanged" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="keep-mask/neg-inf" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="keep-mask/non-empty" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="keep-mask/ranking" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="keep-mask/off" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="keep-mask/greedy">
      <skipped message="no case exercised it" />
    </testcase>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="keep-mask/top-k" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="keep-mask/top-p" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="keep-mask/min-p" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="keep-mask/combined" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="keep-mask/top-p-one">
      <skipped message="strict; name it with --property" />
    </testcase>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="keep-mask/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask vllm" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="vllm" name="keep-mask">
      <skipped message="vllm is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask vllm-triton" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="vllm-triton" name="keep-mask">
      <skipped message="vllm is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask vllm-triton-cuda" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="vllm-triton-cuda" name="keep-mask">
      <skipped message="vllm is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask vllm-triton-split" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="vllm-triton-split" name="keep-mask">
      <skipped message="vllm is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-keep-mask fast (maskcheck 0.1.0, gloo, 2 ranks)" time="34.758" tests="21" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="659" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=unfiltered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/runs" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/output" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/memory" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/input-unchanged" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/collectives" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/nccl-safe" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/refuses" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/refusal-message" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/padding" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/inactive-rows" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/neg-inf" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/non-empty" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/ranking" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/off" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/greedy" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/top-k" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/top-p" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/min-p" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/combined" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/top-p-one" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/invariant" />
  </testsuite>
  <testsuite name="sharded-keep-mask fast-triton" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-triton" name="sharded-keep-mask">
      <skipped message="left to --profile nightly: each rank runs Triton's interpreter, which is slow" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-keep-mask rl-kernel" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="rl-kernel" name="sharded-keep-mask">
      <skipped message="RL-Kernel is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-valid fast (maskcheck 0.1.0, cpu)" time="4.321" tests="6" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="862" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-valid/runs" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-valid/output" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-valid/memory" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-valid/input-unchanged" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-valid/live-row" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-valid/dead-row" />
  </testsuite>
  <testsuite name="bitmask-valid fast-numba" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-numba" name="bitmask-valid">
      <skipped message="left to --profile nightly: on a CPU, fast runs the same kernels" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-valid fast-torch (maskcheck 0.1.0, cpu)" time="1.627" tests="6" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="862" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="bitmask-valid/runs" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="bitmask-valid/output" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="bitmask-valid/memory" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="bitmask-valid/input-unchanged" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="bitmask-valid/live-row" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="bitmask-valid/dead-row" />
  </testsuite>
  <testsuite name="bitmask-valid fast-triton (maskcheck 0.1.0, triton-interpreter)" time="10.817" tests="6" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="302" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-valid/runs" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-valid/output" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-valid/memory" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-valid/input-unchanged" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-valid/live-row" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-valid/dead-row" />
  </testsuite>
  <testsuite name="bitmask-valid tensorrt-llm" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="tensorrt-llm" name="bitmask-valid">
      <skipped message="tensorrt-llm is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply fast (maskcheck 0.1.0, cpu)" time="8.301" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="827" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-apply/runs" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-apply/output" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-apply/memory" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-apply/forbidden" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-apply/allowed" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-apply/other-columns" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-apply/other-rows" />
  </testsuite>
  <testsuite name="bitmask-apply fast-numba" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-numba" name="bitmask-apply">
      <skipped message="left to --profile nightly: on a CPU, fast runs the same kernels" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply fast-torch (maskcheck 0.1.0, cpu)" time="5.729" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="827" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="bitmask-apply/runs" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="bitmask-apply/output" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="bitmask-apply/memory" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="bitmask-apply/forbidden" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="bitmask-apply/allowed" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="bitmask-apply/other-columns" />
    <testcase classname="fast-torch (maskcheck 0.1.0, cpu)" name="bitmask-apply/other-rows" />
  </testsuite>
  <testsuite name="bitmask-apply fast-triton (maskcheck 0.1.0, triton-interpreter)" time="8.000" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="262" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-apply/runs" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-apply/output" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-apply/memory" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-apply/forbidden" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-apply/allowed" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-apply/other-columns" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-apply/other-rows" />
  </testsuite>
  <testsuite name="bitmask-apply llguidance (llguidance 1.9.1, cpu)" time="11.281" tests="8" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="823" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=masked" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="bitmask-apply/runs" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="bitmask-apply/output" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="bitmask-apply/memory" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="bitmask-apply/forbidden" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="bitmask-apply/allowed" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="bitmask-apply/other-columns" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="bitmask-apply/other-rows">
      <skipped message="the target takes no indices" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply llguidance-numpy (llguidance 1.9.1, cpu)" time="2.597" tests="8" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="823" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=masked" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="llguidance-numpy (llguidance 1.9.1, cpu)" name="bitmask-apply/runs" />
    <testcase classname="llguidance-numpy (llguidance 1.9.1, cpu)" name="bitmask-apply/output" />
    <testcase classname="llguidance-numpy (llguidance 1.9.1, cpu)" name="bitmask-apply/memory" />
    <testcase classname="llguidance-numpy (llguidance 1.9.1, cpu)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="llguidance-numpy (llguidance 1.9.1, cpu)" name="bitmask-apply/forbidden" />
    <testcase classname="llguidance-numpy (llguidance 1.9.1, cpu)" name="bitmask-apply/allowed" />
    <testcase classname="llguidance-numpy (llguidance 1.9.1, cpu)" name="bitmask-apply/other-columns" />
    <testcase classname="llguidance-numpy (llguidance 1.9.1, cpu)" name="bitmask-apply/other-rows">
      <skipped message="the target takes no indices" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply xgrammar (xgrammar 0.2.9, cpu)" time="4.978" tests="8" failures="0" errors="0" skipped="5">
    <properties>
      <property name="cases" value="827" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="bitmask-apply/runs" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="bitmask-apply/output" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="bitmask-apply/memory">
      <skipped message="known finding: xgrammar-apply-out-of-bounds, xgrammar-stride-in-32-bits" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="bitmask-apply/forbidden">
      <skipped message="known finding: xgrammar-apply-out-of-bounds, xgrammar-stride-in-32-bits" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="bitmask-apply/allowed">
      <skipped message="known finding: xgrammar-apply-out-of-bounds, xgrammar-stride-in-32-bits" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="bitmask-apply/other-columns">
      <skipped message="known finding: xgrammar-apply-out-of-bounds, xgrammar-stride-in-32-bits" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="bitmask-apply/other-rows">
      <skipped message="known finding: xgrammar-apply-out-of-bounds, xgrammar-stride-in-32-bits" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply xgrammar-compile" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="xgrammar-compile" name="bitmask-apply">
      <skipped message="left to --profile nightly: it compiles for minutes" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply xgrammar-cuda" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="xgrammar-cuda" name="bitmask-apply">
      <skipped message="it needs a CUDA device, and torch sees none" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply xgrammar-torch (xgrammar 0.2.9, cpu)" time="5.843" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="827" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="xgrammar-torch (xgrammar 0.2.9, cpu)" name="bitmask-apply/runs" />
    <testcase classname="xgrammar-torch (xgrammar 0.2.9, cpu)" name="bitmask-apply/output" />
    <testcase classname="xgrammar-torch (xgrammar 0.2.9, cpu)" name="bitmask-apply/memory" />
    <testcase classname="xgrammar-torch (xgrammar 0.2.9, cpu)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="xgrammar-torch (xgrammar 0.2.9, cpu)" name="bitmask-apply/forbidden" />
    <testcase classname="xgrammar-torch (xgrammar 0.2.9, cpu)" name="bitmask-apply/allowed" />
    <testcase classname="xgrammar-torch (xgrammar 0.2.9, cpu)" name="bitmask-apply/other-columns" />
    <testcase classname="xgrammar-torch (xgrammar 0.2.9, cpu)" name="bitmask-apply/other-rows" />
  </testsuite>
  <testsuite name="bitmask-apply xgrammar-triton" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="xgrammar-triton" name="bitmask-apply">
      <skipped message="it needs a CUDA device, and torch sees none" />
    </testcase>
  </testsuite>
  <testsuite name="grammar-matcher llguidance (llguidance 1.9.1, cpu)" time="7.432" tests="7" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="546" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="unfinishable=allowed, forced-text=exact, lexing=greedy, stop-spelling=ignored, dead-end=stop-only" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="grammar-matcher/runs">
      <skipped message="known finding: llguidance-nested-repetition, llguidance-short-escape, llguidance-stale-mask" />
    </testcase>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="grammar-matcher/mask">
      <skipped message="known finding: llguidance-nested-repetition, llguidance-short-escape, llguidance-stale-mask" />
    </testcase>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="grammar-matcher/stop" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="grammar-matcher/accept" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="grammar-matcher/reject" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="grammar-matcher/rollback" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="grammar-matcher/buffer" />
  </testsuite>
  <testsuite name="grammar-matcher xgrammar (xgrammar 0.2.9, cpu)" time="12.975" tests="7" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="546" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="unfinishable=allowed, forced-text=exact, lexing=exact, stop-spelling=completes, dead-end=empty" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="grammar-matcher/runs">
      <skipped message="known finding: xgrammar-counted-cycle, xgrammar-false-dead-end, xgrammar-recursive-root, xgrammar-surrogate" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="grammar-matcher/mask">
      <skipped message="known finding: xgrammar-counted-cycle, xgrammar-false-dead-end, xgrammar-recursive-root, xgrammar-surrogate" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="grammar-matcher/stop" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="grammar-matcher/accept" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="grammar-matcher/reject" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="grammar-matcher/rollback" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="grammar-matcher/buffer" />
  </testsuite>
  <testsuite name="json-schema llguidance (llguidance 1.9.1, cpu)" time="2.540" tests="5" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="156" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="json-schema/runs" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="json-schema/json" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="json-schema/sound">
      <skipped message="known finding: llguidance-schema-short-decimal, llguidance-schema-escaped-key" />
    </testcase>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="json-schema/complete">
      <skipped message="known finding: llguidance-schema-short-decimal, llguidance-schema-escaped-key" />
    </testcase>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="json-schema/live" />
  </testsuite>
  <testsuite name="json-schema outlines-core (outlines-core 0.2.14, cpu)" time="29.228" tests="5" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="138" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="json-schema/runs" />
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="json-schema/json">
      <skipped message="known finding: outlines-unescaped, outlines-one-keyword, outlines-combinators, outlines-property-counts, outlines-token-past-a-match" />
    </testcase>
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="json-schema/sound">
      <skipped message="known finding: outlines-unescaped, outlines-one-keyword, outlines-combinators, outlines-property-counts, outlines-token-past-a-match" />
    </testcase>
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="json-schema/complete">
      <skipped message="known finding: outlines-unescaped, outlines-one-keyword, outlines-combinators, outlines-property-counts, outlines-token-past-a-match" />
    </testcase>
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="json-schema/live" />
  </testsuite>
  <testsuite name="json-schema xgrammar (xgrammar 0.2.9, cpu)" time="3.933" tests="5" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="143" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="json-schema/runs" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="json-schema/json">
      <skipped message="known finding: xgrammar-schema-raw-strings, xgrammar-schema-surrogate, xgrammar-schema-escaped-key, xgrammar-schema-beside-ref, xgrammar-schema-recursive-root" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="json-schema/sound">
      <skipped message="known finding: xgrammar-schema-raw-strings, xgrammar-schema-surrogate, xgrammar-schema-escaped-key, xgrammar-schema-beside-ref, xgrammar-schema-recursive-root" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="json-schema/complete">
      <skipped message="known finding: xgrammar-schema-raw-strings, xgrammar-schema-surrogate, xgrammar-schema-escaped-key, xgrammar-schema-beside-ref, xgrammar-schema-recursive-root" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="json-schema/live" />
  </testsuite>
  <testsuite name="guided-decoder fast (maskcheck 0.1.0, cpu)" time="12.531" tests="11" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="416" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="guided-decoder/runs" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="guided-decoder/rows" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="guided-decoder/unguided" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="guided-decoder/draft-rows" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="guided-decoder/rollback" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="guided-decoder/support" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="guided-decoder/dead-end" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="guided-decoder/draft-dead-end" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="guided-decoder/commits" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="guided-decoder/isolation" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="guided-decoder/bad-input" />
  </testsuite>
  <testsuite name="guided-decoder fast-llguidance (maskcheck 0.1.0, cpu)" time="13.822" tests="11" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="416" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-llguidance (maskcheck 0.1.0, cpu)" name="guided-decoder/runs" />
    <testcase classname="fast-llguidance (maskcheck 0.1.0, cpu)" name="guided-decoder/rows" />
    <testcase classname="fast-llguidance (maskcheck 0.1.0, cpu)" name="guided-decoder/unguided" />
    <testcase classname="fast-llguidance (maskcheck 0.1.0, cpu)" name="guided-decoder/draft-rows" />
    <testcase classname="fast-llguidance (maskcheck 0.1.0, cpu)" name="guided-decoder/rollback" />
    <testcase classname="fast-llguidance (maskcheck 0.1.0, cpu)" name="guided-decoder/support" />
    <testcase classname="fast-llguidance (maskcheck 0.1.0, cpu)" name="guided-decoder/dead-end" />
    <testcase classname="fast-llguidance (maskcheck 0.1.0, cpu)" name="guided-decoder/draft-dead-end" />
    <testcase classname="fast-llguidance (maskcheck 0.1.0, cpu)" name="guided-decoder/commits" />
    <testcase classname="fast-llguidance (maskcheck 0.1.0, cpu)" name="guided-decoder/isolation" />
    <testcase classname="fast-llguidance (maskcheck 0.1.0, cpu)" name="guided-decoder/bad-input" />
  </testsuite>
  <testsuite name="guided-decoder tensorrt-llm" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="tensorrt-llm" name="guided-decoder">
      <skipped message="tensorrt-llm is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="determinism-config fast (maskcheck 0.1.0, cpu)" time="0.931" tests="10" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="555" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="override=ignored" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/runs" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/result" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/defaults" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/user-keys" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/other-options" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/off" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/off-adds-nothing" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/idempotent" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/no-sharing" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/starts" />
  </testsuite>
  <testsuite name="penalties fast (maskcheck 0.1.0, cpu)" time="5.658" tests="14" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="646" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="prompt=counted, order=repetition-first, bias=first" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="penalties/runs" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="penalties/output" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="penalties/memory" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="penalties/input-unchanged" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="penalties/neg-inf" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="penalties/no-nan" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="penalties/other-tokens" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="penalties/other-rows" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="penalties/repetition" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="penalties/frequency" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="penalties/presence" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="penalties/bias" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="penalties/combined" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="penalties/rounded-once" />
  </testsuite>
  <testsuite name="penalties sglang" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="sglang" name="penalties">
      <skipped message="sglang is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="penalties transformers (transformers 5.27.1, cpu)" time="6.831" tests="14" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="632" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="prompt=counted, order=repetition-first, bias=first" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="penalties/runs" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="penalties/output" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="penalties/memory" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="penalties/input-unchanged" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="penalties/neg-inf" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="penalties/no-nan" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="penalties/other-tokens" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="penalties/other-rows" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="penalties/repetition" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="penalties/frequency">
      <skipped message="the target takes no frequency_penalty" />
    </testcase>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="penalties/presence">
      <skipped message="the target takes no presence_penalty" />
    </testcase>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="penalties/bias" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="penalties/combined" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="penalties/rounded-once">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="penalties vllm" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="vllm" name="penalties">
      <skipped message="vllm is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="penalties vllm-torch" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="vllm-torch" name="penalties">
      <skipped message="vllm is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="sample fast (maskcheck 0.1.0, cpu)" time="8.965" tests="7" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="239" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=unfiltered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="sample/runs" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="sample/output" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="sample/support" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="sample/greedy" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="sample/distribution" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="sample/independent" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="sample/seeded" />
  </testsuite>
  <testsuite name="sample fast-unseeded" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-unseeded" name="sample">
      <skipped message="left to --profile nightly: it differs from the target `fast` only in where its coins come from" />
    </testcase>
  </testsuite>
  <testsuite name="sample flashinfer" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="flashinfer" name="sample">
      <skipped message="flashinfer-python is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="sample flashinfer-joint" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="flashinfer-joint" name="sample">
      <skipped message="flashinfer-python is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="sample flashinfer-min-p" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="flashinfer-min-p" name="sample">
      <skipped message="flashinfer-python is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="sample sglang" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="sglang" name="sample">
      <skipped message="sglang is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="sample torch-multinomial (torch 2.13.0+cpu, cpu)" time="1.333" tests="7" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="85" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=argmax" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="torch-multinomial (torch 2.13.0+cpu, cpu)" name="sample/runs" />
    <testcase classname="torch-multinomial (torch 2.13.0+cpu, cpu)" name="sample/output" />
    <testcase classname="torch-multinomial (torch 2.13.0+cpu, cpu)" name="sample/support" />
    <testcase classname="torch-multinomial (torch 2.13.0+cpu, cpu)" name="sample/greedy">
      <skipped message="the target takes no temperature" />
    </testcase>
    <testcase classname="torch-multinomial (torch 2.13.0+cpu, cpu)" name="sample/distribution" />
    <testcase classname="torch-multinomial (torch 2.13.0+cpu, cpu)" name="sample/independent" />
    <testcase classname="torch-multinomial (torch 2.13.0+cpu, cpu)" name="sample/seeded">
      <skipped message="the target takes no seeds" />
    </testcase>
  </testsuite>
  <testsuite name="sample transformers (transformers 5.27.1, cpu)" time="3.904" tests="7" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="129" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=argmax" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="sample/runs" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="sample/output" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="sample/support" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="sample/greedy">
      <skipped message="no case exercised it" />
    </testcase>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="sample/distribution" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="sample/independent" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="sample/seeded">
      <skipped message="the target takes no seeds" />
    </testcase>
  </testsuite>
  <testsuite name="sample vllm" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="vllm" name="sample">
      <skipped message="vllm is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="speculative fast (maskcheck 0.1.0, cpu)" time="5.222" tests="7" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="227" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="rule=token" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="speculative/runs" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="speculative/output" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="speculative/layout" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="speculative/support" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="speculative/lossless" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="speculative/acceptance" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="speculative/isolation" />
  </testsuite>
  <testsuite name="speculative fast-seeded" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-seeded" name="speculative">
      <skipped message="left to --profile nightly: it differs from the target `fast` only in where its coins come from" />
    </testcase>
  </testsuite>
  <testsuite name="speculative flashinfer" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="flashinfer" name="speculative">
      <skipped message="flashinfer-python is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="speculative sglang" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="sglang" name="speculative">
      <skipped message="sglang is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="speculative sglang-block" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="sglang-block" name="speculative">
      <skipped message="sglang is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="speculative sglang-tree" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="sglang-tree" name="speculative">
      <skipped message="sglang is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="speculative transformers (transformers 5.27.1, cpu)" time="9.701" tests="7" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="123" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="rule=token" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="speculative/runs">
      <skipped message="known finding: transformers-empty-residual" />
    </testcase>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="speculative/output" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="speculative/layout" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="speculative/support" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="speculative/lossless" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="speculative/acceptance" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="speculative/isolation" />
  </testsuite>
  <testsuite name="speculative vllm" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="vllm" name="speculative">
      <skipped message="vllm is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="speculative vllm-block" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="vllm-block" name="speculative">
      <skipped message="vllm is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs fast (maskcheck 0.1.0, cpu)" time="12.354" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="445" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="log-probs/runs" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="log-probs/output" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="log-probs/memory" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="log-probs/input-unchanged" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="log-probs/finite" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="log-probs/value" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="log-probs/gradient" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="log-probs/invariant" />
  </testsuite>
  <testsuite name="log-probs fast-numba" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-numba" name="log-probs">
      <skipped message="left to --profile nightly: it gives the same bits as fast" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs fast-torch" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-torch" name="log-probs">
      <skipped message="left to --profile nightly: it gives the same bits as fast" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs fast-triton (maskcheck 0.1.0, triton-interpreter)" time="10.355" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="64" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="log-probs/runs" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="log-probs/output" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="log-probs/memory" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="log-probs/input-unchanged" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="log-probs/finite" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="log-probs/value" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="log-probs/gradient" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="log-probs/invariant" />
  </testsuite>
  <testsuite name="log-probs liger" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="liger" name="log-probs">
      <skipped message="liger-kernel is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs openrlhf" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="openrlhf" name="log-probs">
      <skipped message="openrlhf is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs sglang" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="sglang" name="log-probs">
      <skipped message="sglang is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs sglang-deterministic" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="sglang-deterministic" name="log-probs">
      <skipped message="sglang is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs sglang-on-policy" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="sglang-on-policy" name="log-probs">
      <skipped message="sglang is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs sglang-prompt" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="sglang-prompt" name="log-probs">
      <skipped message="sglang is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs trl" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="trl" name="log-probs">
      <skipped message="trl is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs trl-triton" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="trl-triton" name="log-probs">
      <skipped message="trl is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs verl" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="verl" name="log-probs">
      <skipped message="verl is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs vllm" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="vllm" name="log-probs">
      <skipped message="vllm is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="entropy fast (maskcheck 0.1.0, cpu)" time="6.470" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="444" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="entropy/runs" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="entropy/output" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="entropy/memory" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="entropy/input-unchanged" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="entropy/finite" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="entropy/value" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="entropy/gradient" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="entropy/invariant" />
  </testsuite>
  <testsuite name="entropy fast-numba" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-numba" name="entropy">
      <skipped message="left to --profile nightly: it gives the same bits as fast" />
    </testcase>
  </testsuite>
  <testsuite name="entropy fast-torch" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-torch" name="entropy">
      <skipped message="left to --profile nightly: it gives the same bits as fast" />
    </testcase>
  </testsuite>
  <testsuite name="entropy fast-triton" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-triton" name="entropy">
      <skipped message="left to --profile nightly: log-probs runs the same kernels" />
    </testcase>
  </testsuite>
  <testsuite name="entropy openrlhf" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="openrlhf" name="entropy">
      <skipped message="openrlhf is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="entropy trl" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="trl" name="entropy">
      <skipped message="trl is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="entropy trl-triton" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="trl-triton" name="entropy">
      <skipped message="trl is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="entropy verl" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="verl" name="entropy">
      <skipped message="verl is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="entropy verl-chunked" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="verl-chunked" name="entropy">
      <skipped message="verl is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-log-probs fast (maskcheck 0.1.0, gloo, 2 ranks)" time="14.755" tests="10" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="136" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-log-probs/runs" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-log-probs/output" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-log-probs/memory" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-log-probs/input-unchanged" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-log-probs/collectives" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-log-probs/nccl-safe" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-log-probs/finite" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-log-probs/value" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-log-probs/gradient" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-log-probs/invariant" />
  </testsuite>
  <testsuite name="sharded-log-probs fast-numba" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-numba" name="sharded-log-probs">
      <skipped message="left to --profile nightly: it gives the same bits as fast" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-log-probs fast-torch" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-torch" name="sharded-log-probs">
      <skipped message="left to --profile nightly: it gives the same bits as fast" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-log-probs fast-triton" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-triton" name="sharded-log-probs">
      <skipped message="left to --profile nightly: log-probs runs the same kernels" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-log-probs megatron" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="megatron" name="sharded-log-probs">
      <skipped message="megatron-core is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-entropy fast (maskcheck 0.1.0, gloo, 2 ranks)" time="10.654" tests="10" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="139" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-entropy/runs" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-entropy/output" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-entropy/memory" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-entropy/input-unchanged" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-entropy/collectives" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-entropy/nccl-safe" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-entropy/finite" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-entropy/value" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-entropy/gradient" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-entropy/invariant" />
  </testsuite>
  <testsuite name="sharded-entropy fast-numba" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-numba" name="sharded-entropy">
      <skipped message="left to --profile nightly: it gives the same bits as fast" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-entropy fast-torch" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-torch" name="sharded-entropy">
      <skipped message="left to --profile nightly: it gives the same bits as fast" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-entropy fast-triton" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-triton" name="sharded-entropy">
      <skipped message="left to --profile nightly: log-probs runs the same kernels" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-entropy verl" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="verl" name="sharded-entropy">
      <skipped message="verl is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-entropy verl-chunked" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="verl-chunked" name="sharded-entropy">
      <skipped message="verl is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask sglang (sglang 1.0.1, cpu)" time="12.970" tests="15" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="51" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=joint, top-k-ties=split, top-p-ties=split, greedy=argmax" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="keep-mask/runs" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="keep-mask/output" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="keep-mask/memory" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="keep-mask/input-unchanged" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="keep-mask/neg-inf" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="keep-mask/non-empty" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="keep-mask/ranking" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="keep-mask/off" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="keep-mask/greedy" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="keep-mask/top-k" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="keep-mask/top-p" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="keep-mask/min-p" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="keep-mask/combined" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="keep-mask/top-p-one">
      <skipped message="strict; name it with --property" />
    </testcase>
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="keep-mask/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask vllm-min-p (vllm 0.35.0, triton-interpreter)" time="27.588" tests="15" failures="0" errors="0" skipped="6">
    <properties>
      <property name="cases" value="37" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=split, top-p-ties=split, greedy=filtered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/runs" />
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/output" />
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/memory" />
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/input-unchanged" />
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/neg-inf" />
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/non-empty" />
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/ranking" />
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/off" />
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/greedy">
      <skipped message="the target takes no temperature" />
    </testcase>
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-k">
      <skipped message="the target takes no top_k" />
    </testcase>
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-p">
      <skipped message="the target takes no top_p" />
    </testcase>
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/min-p" />
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/combined">
      <skipped message="no case exercised it" />
    </testcase>
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-p-one">
      <skipped message="the target takes no top_p" />
    </testcase>
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask vllm-sort (vllm 0.35.0, cpu)" time="25.135" tests="15" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="41" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=filtered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm-sort (vllm 0.35.0, cpu)" name="keep-mask/runs" />
    <testcase classname="vllm-sort (vllm 0.35.0, cpu)" name="keep-mask/output" />
    <testcase classname="vllm-sort (vllm 0.35.0, cpu)" name="keep-mask/memory" />
    <testcase classname="vllm-sort (vllm 0.35.0, cpu)" name="keep-mask/input-unchanged" />
    <testcase classname="vllm-sort (vllm 0.35.0, cpu)" name="keep-mask/neg-inf" />
    <testcase classname="vllm-sort (vllm 0.35.0, cpu)" name="keep-mask/non-empty" />
    <testcase classname="vllm-sort (vllm 0.35.0, cpu)" name="keep-mask/ranking" />
    <testcase classname="vllm-sort (vllm 0.35.0, cpu)" name="keep-mask/off" />
    <testcase classname="vllm-sort (vllm 0.35.0, cpu)" name="keep-mask/greedy">
      <skipped message="the target takes no temperature" />
    </testcase>
    <testcase classname="vllm-sort (vllm 0.35.0, cpu)" name="keep-mask/top-k" />
    <testcase classname="vllm-sort (vllm 0.35.0, cpu)" name="keep-mask/top-p" />
    <testcase classname="vllm-sort (vllm 0.35.0, cpu)" name="keep-mask/min-p">
      <skipped message="the target takes no min_p" />
    </testcase>
    <testcase classname="vllm-sort (vllm 0.35.0, cpu)" name="keep-mask/combined" />
    <testcase classname="vllm-sort (vllm 0.35.0, cpu)" name="keep-mask/top-p-one">
      <skipped message="strict; name it with --property" />
    </testcase>
    <testcase classname="vllm-sort (vllm 0.35.0, cpu)" name="keep-mask/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply sglang (sglang 1.0.1, triton-interpreter)" time="6.682" tests="8" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="43" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="bitmask-apply/runs" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="bitmask-apply/output" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="bitmask-apply/memory">
      <skipped message="known finding: sglang-width-for-stride" />
    </testcase>
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="bitmask-apply/forbidden">
      <skipped message="known finding: sglang-width-for-stride" />
    </testcase>
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="bitmask-apply/allowed">
      <skipped message="known finding: sglang-width-for-stride" />
    </testcase>
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="bitmask-apply/other-columns" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="bitmask-apply/other-rows" />
  </testsuite>
  <testsuite name="bitmask-apply vllm (vllm 0.35.0, triton-interpreter)" time="7.676" tests="8" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="43" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="bitmask-apply/runs" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="bitmask-apply/output" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="bitmask-apply/memory">
      <skipped message="known finding: vllm-bitmask-offset-in-32-bits" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="bitmask-apply/forbidden">
      <skipped message="known finding: vllm-bitmask-offset-in-32-bits" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="bitmask-apply/allowed">
      <skipped message="known finding: vllm-bitmask-offset-in-32-bits" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="bitmask-apply/other-columns" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="bitmask-apply/other-rows" />
  </testsuite>
  <testsuite name="determinism-config verl (verl 0.9.1, cpu)" time="2.438" tests="10" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="79" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="override=ignored" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="verl (verl 0.9.1, cpu)" name="determinism-config/runs" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="determinism-config/result" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="determinism-config/defaults">
      <skipped message="known finding: verl-sets-no-combo-key" />
    </testcase>
    <testcase classname="verl (verl 0.9.1, cpu)" name="determinism-config/user-keys" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="determinism-config/other-options" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="determinism-config/off" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="determinism-config/off-adds-nothing">
      <skipped message="strict; name it with --property" />
    </testcase>
    <testcase classname="verl (verl 0.9.1, cpu)" name="determinism-config/idempotent" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="determinism-config/no-sharing" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="determinism-config/starts">
      <skipped message="known finding: verl-sets-no-combo-key" />
    </testcase>
  </testsuite>
  <testsuite name="determinism-config vllm (vllm 0.35.0, cpu)" time="20.567" tests="10" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="55" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="override=followed" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm (vllm 0.35.0, cpu)" name="determinism-config/runs" />
    <testcase classname="vllm (vllm 0.35.0, cpu)" name="determinism-config/result" />
    <testcase classname="vllm (vllm 0.35.0, cpu)" name="determinism-config/defaults" />
    <testcase classname="vllm (vllm 0.35.0, cpu)" name="determinism-config/user-keys" />
    <testcase classname="vllm (vllm 0.35.0, cpu)" name="determinism-config/other-options" />
    <testcase classname="vllm (vllm 0.35.0, cpu)" name="determinism-config/off">
      <skipped message="the target takes no full_determinism" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, cpu)" name="determinism-config/off-adds-nothing">
      <skipped message="the target takes no full_determinism" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, cpu)" name="determinism-config/idempotent" />
    <testcase classname="vllm (vllm 0.35.0, cpu)" name="determinism-config/no-sharing" />
    <testcase classname="vllm (vllm 0.35.0, cpu)" name="determinism-config/starts" />
  </testsuite>
  <testsuite name="linear-log-probs liger (liger-kernel 0.8.7, cpu)" time="69.048" tests="12" failures="0" errors="0" skipped="5">
    <properties>
      <property name="cases" value="259" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="not tested" value="bias (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="liger (liger-kernel 0.8.7, cpu)" name="linear-log-probs/runs" />
    <testcase classname="liger (liger-kernel 0.8.7, cpu)" name="linear-log-probs/output" />
    <testcase classname="liger (liger-kernel 0.8.7, cpu)" name="linear-log-probs/memory" />
    <testcase classname="liger (liger-kernel 0.8.7, cpu)" name="linear-log-probs/input-unchanged" />
    <testcase classname="liger (liger-kernel 0.8.7, cpu)" name="linear-log-probs/finite" />
    <testcase classname="liger (liger-kernel 0.8.7, cpu)" name="linear-log-probs/value">
      <skipped message="known finding: liger-head-half-precision" />
    </testcase>
    <testcase classname="liger (liger-kernel 0.8.7, cpu)" name="linear-log-probs/entropy">
      <skipped message="known finding: liger-head-half-precision" />
    </testcase>
    <testcase classname="liger (liger-kernel 0.8.7, cpu)" name="linear-log-probs/backward" />
    <testcase classname="liger (liger-kernel 0.8.7, cpu)" name="linear-log-probs/hidden-gradient" />
    <testcase classname="liger (liger-kernel 0.8.7, cpu)" name="linear-log-probs/weight-gradient">
      <skipped message="known finding: liger-head-half-precision" />
    </testcase>
    <testcase classname="liger (liger-kernel 0.8.7, cpu)" name="linear-log-probs/bias-gradient">
      <skipped message="the target takes no bias" />
    </testcase>
    <testcase classname="liger (liger-kernel 0.8.7, cpu)" name="linear-log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="linear-log-probs liger-cross-entropy (liger-kernel 0.8.7, triton-interpreter)" time="230.937" tests="12" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="67" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="not tested" value="temperature (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="liger-cross-entropy (liger-kernel 0.8.7, triton-interpreter)" name="linear-log-probs/runs" />
    <testcase classname="liger-cross-entropy (liger-kernel 0.8.7, triton-interpreter)" name="linear-log-probs/output" />
    <testcase classname="liger-cross-entropy (liger-kernel 0.8.7, triton-interpreter)" name="linear-log-probs/memory" />
    <testcase classname="liger-cross-entropy (liger-kernel 0.8.7, triton-interpreter)" name="linear-log-probs/input-unchanged" />
    <testcase classname="liger-cross-entropy (liger-kernel 0.8.7, triton-interpreter)" name="linear-log-probs/finite" />
    <testcase classname="liger-cross-entropy (liger-kernel 0.8.7, triton-interpreter)" name="linear-log-probs/value" />
    <testcase classname="liger-cross-entropy (liger-kernel 0.8.7, triton-interpreter)" name="linear-log-probs/entropy">
      <skipped message="it returned no entropy" />
    </testcase>
    <testcase classname="liger-cross-entropy (liger-kernel 0.8.7, triton-interpreter)" name="linear-log-probs/backward" />
    <testcase classname="liger-cross-entropy (liger-kernel 0.8.7, triton-interpreter)" name="linear-log-probs/hidden-gradient" />
    <testcase classname="liger-cross-entropy (liger-kernel 0.8.7, triton-interpreter)" name="linear-log-probs/weight-gradient" />
    <testcase classname="liger-cross-entropy (liger-kernel 0.8.7, triton-interpreter)" name="linear-log-probs/bias-gradient" />
    <testcase classname="liger-cross-entropy (liger-kernel 0.8.7, triton-interpreter)" name="linear-log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="linear-log-probs torch-unfused (torch 2.13.0+cpu, cpu)" time="16.423" tests="12" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="108" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="torch-unfused (torch 2.13.0+cpu, cpu)" name="linear-log-probs/runs" />
    <testcase classname="torch-unfused (torch 2.13.0+cpu, cpu)" name="linear-log-probs/output" />
    <testcase classname="torch-unfused (torch 2.13.0+cpu, cpu)" name="linear-log-probs/memory" />
    <testcase classname="torch-unfused (torch 2.13.0+cpu, cpu)" name="linear-log-probs/input-unchanged" />
    <testcase classname="torch-unfused (torch 2.13.0+cpu, cpu)" name="linear-log-probs/finite" />
    <testcase classname="torch-unfused (torch 2.13.0+cpu, cpu)" name="linear-log-probs/value" />
    <testcase classname="torch-unfused (torch 2.13.0+cpu, cpu)" name="linear-log-probs/entropy" />
    <testcase classname="torch-unfused (torch 2.13.0+cpu, cpu)" name="linear-log-probs/backward" />
    <testcase classname="torch-unfused (torch 2.13.0+cpu, cpu)" name="linear-log-probs/hidden-gradient" />
    <testcase classname="torch-unfused (torch 2.13.0+cpu, cpu)" name="linear-log-probs/weight-gradient" />
    <testcase classname="torch-unfused (torch 2.13.0+cpu, cpu)" name="linear-log-probs/bias-gradient" />
    <testcase classname="torch-unfused (torch 2.13.0+cpu, cpu)" name="linear-log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="linear-log-probs trl (trl 1.20.0, cpu)" time="45.678" tests="12" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="256" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="trl (trl 1.20.0, cpu)" name="linear-log-probs/runs" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="linear-log-probs/output" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="linear-log-probs/memory" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="linear-log-probs/input-unchanged" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="linear-log-probs/finite" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="linear-log-probs/value" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="linear-log-probs/entropy" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="linear-log-probs/backward" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="linear-log-probs/hidden-gradient" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="linear-log-probs/weight-gradient" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="linear-log-probs/bias-gradient" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="linear-log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="linear-log-probs trl-triton (trl 1.20.0, triton-interpreter)" time="172.212" tests="12" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="64" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="linear-log-probs/runs" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="linear-log-probs/output" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="linear-log-probs/memory" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="linear-log-probs/input-unchanged" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="linear-log-probs/finite" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="linear-log-probs/value">
      <skipped message="known finding: trl-head-strided-tokens" />
    </testcase>
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="linear-log-probs/entropy" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="linear-log-probs/backward" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="linear-log-probs/hidden-gradient" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="linear-log-probs/weight-gradient" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="linear-log-probs/bias-gradient" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="linear-log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="linear-log-probs verl (verl 0.9.1, cpu)" time="26.405" tests="12" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="256" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="not tested" value="bias (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="verl (verl 0.9.1, cpu)" name="linear-log-probs/runs" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="linear-log-probs/output" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="linear-log-probs/memory" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="linear-log-probs/input-unchanged" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="linear-log-probs/finite" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="linear-log-probs/value">
      <skipped message="known finding: verl-head-half-precision" />
    </testcase>
    <testcase classname="verl (verl 0.9.1, cpu)" name="linear-log-probs/entropy">
      <skipped message="known finding: verl-head-half-precision" />
    </testcase>
    <testcase classname="verl (verl 0.9.1, cpu)" name="linear-log-probs/backward" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="linear-log-probs/hidden-gradient" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="linear-log-probs/weight-gradient" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="linear-log-probs/bias-gradient">
      <skipped message="the target takes no bias" />
    </testcase>
    <testcase classname="verl (verl 0.9.1, cpu)" name="linear-log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="linear-log-probs verl-flash-attn (verl 0.9.1, triton-interpreter)" time="86.597" tests="12" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="64" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="not tested" value="bias (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="linear-log-probs/runs" />
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="linear-log-probs/output" />
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="linear-log-probs/memory" />
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="linear-log-probs/input-unchanged" />
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="linear-log-probs/finite" />
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="linear-log-probs/value">
      <skipped message="known finding: verl-head-half-precision, verl-head-strided-tokens" />
    </testcase>
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="linear-log-probs/entropy">
      <skipped message="known finding: verl-head-half-precision, verl-head-strided-tokens" />
    </testcase>
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="linear-log-probs/backward" />
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="linear-log-probs/hidden-gradient" />
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="linear-log-probs/weight-gradient" />
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="linear-log-probs/bias-gradient">
      <skipped message="the target takes no bias" />
    </testcase>
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="linear-log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="linear-log-probs verl-triton (verl 0.9.1, triton-interpreter)" time="646.922" tests="12" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="43" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="not tested" value="bias (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="verl-triton (verl 0.9.1, triton-interpreter)" name="linear-log-probs/runs" />
    <testcase classname="verl-triton (verl 0.9.1, triton-interpreter)" name="linear-log-probs/output" />
    <testcase classname="verl-triton (verl 0.9.1, triton-interpreter)" name="linear-log-probs/memory" />
    <testcase classname="verl-triton (verl 0.9.1, triton-interpreter)" name="linear-log-probs/input-unchanged" />
    <testcase classname="verl-triton (verl 0.9.1, triton-interpreter)" name="linear-log-probs/finite">
      <skipped message="known finding: verl-head-low-logits" />
    </testcase>
    <testcase classname="verl-triton (verl 0.9.1, triton-interpreter)" name="linear-log-probs/value" />
    <testcase classname="verl-triton (verl 0.9.1, triton-interpreter)" name="linear-log-probs/entropy" />
    <testcase classname="verl-triton (verl 0.9.1, triton-interpreter)" name="linear-log-probs/backward" />
    <testcase classname="verl-triton (verl 0.9.1, triton-interpreter)" name="linear-log-probs/hidden-gradient" />
    <testcase classname="verl-triton (verl 0.9.1, triton-interpreter)" name="linear-log-probs/weight-gradient" />
    <testcase classname="verl-triton (verl 0.9.1, triton-interpreter)" name="linear-log-probs/bias-gradient">
      <skipped message="the target takes no bias" />
    </testcase>
    <testcase classname="verl-triton (verl 0.9.1, triton-interpreter)" name="linear-log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-linear-log-probs verl-triton (verl 0.9.1, gloo, 2 ranks)" time="182.848" tests="14" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="5" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="not tested" value="real_vocab_size, bias (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="verl-triton (verl 0.9.1, gloo, 2 ranks)" name="sharded-linear-log-probs/runs" />
    <testcase classname="verl-triton (verl 0.9.1, gloo, 2 ranks)" name="sharded-linear-log-probs/output" />
    <testcase classname="verl-triton (verl 0.9.1, gloo, 2 ranks)" name="sharded-linear-log-probs/memory" />
    <testcase classname="verl-triton (verl 0.9.1, gloo, 2 ranks)" name="sharded-linear-log-probs/input-unchanged" />
    <testcase classname="verl-triton (verl 0.9.1, gloo, 2 ranks)" name="sharded-linear-log-probs/collectives" />
    <testcase classname="verl-triton (verl 0.9.1, gloo, 2 ranks)" name="sharded-linear-log-probs/nccl-safe" />
    <testcase classname="verl-triton (verl 0.9.1, gloo, 2 ranks)" name="sharded-linear-log-probs/finite">
      <skipped message="known finding: verl-sharded-head-low-logits" />
    </testcase>
    <testcase classname="verl-triton (verl 0.9.1, gloo, 2 ranks)" name="sharded-linear-log-probs/value" />
    <testcase classname="verl-triton (verl 0.9.1, gloo, 2 ranks)" name="sharded-linear-log-probs/entropy" />
    <testcase classname="verl-triton (verl 0.9.1, gloo, 2 ranks)" name="sharded-linear-log-probs/backward" />
    <testcase classname="verl-triton (verl 0.9.1, gloo, 2 ranks)" name="sharded-linear-log-probs/hidden-gradient" />
    <testcase classname="verl-triton (verl 0.9.1, gloo, 2 ranks)" name="sharded-linear-log-probs/weight-gradient" />
    <testcase classname="verl-triton (verl 0.9.1, gloo, 2 ranks)" name="sharded-linear-log-probs/bias-gradient">
      <skipped message="the target takes no bias" />
    </testcase>
    <testcase classname="verl-triton (verl 0.9.1, gloo, 2 ranks)" name="sharded-linear-log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-linear-log-probs liger (liger-kernel 0.8.7, gloo, 2 ranks)" time="67.278" tests="14" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="161" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="not tested" value="real_vocab_size, bias (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 2 ranks)" name="sharded-linear-log-probs/runs" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 2 ranks)" name="sharded-linear-log-probs/output" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 2 ranks)" name="sharded-linear-log-probs/memory" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 2 ranks)" name="sharded-linear-log-probs/input-unchanged" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 2 ranks)" name="sharded-linear-log-probs/collectives" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 2 ranks)" name="sharded-linear-log-probs/nccl-safe" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 2 ranks)" name="sharded-linear-log-probs/finite" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 2 ranks)" name="sharded-linear-log-probs/value" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 2 ranks)" name="sharded-linear-log-probs/entropy" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 2 ranks)" name="sharded-linear-log-probs/backward" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 2 ranks)" name="sharded-linear-log-probs/hidden-gradient" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 2 ranks)" name="sharded-linear-log-probs/weight-gradient" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 2 ranks)" name="sharded-linear-log-probs/bias-gradient">
      <skipped message="the target takes no bias" />
    </testcase>
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 2 ranks)" name="sharded-linear-log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
</testsuites>
