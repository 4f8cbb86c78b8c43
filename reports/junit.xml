<?xml version="1.0" encoding="utf-8"?>
<testsuites name="maskcheck" tests="1031" failures="0" errors="0" skipped="295">
  <testsuite name="keep-mask fast (maskcheck 0.2.0, cpu)" time="39.026" tests="15" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="1291" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=unfiltered, temperature=first" />
      <property name="not tested" value="backend (left at the default)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="keep-mask/runs" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="keep-mask/output" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="keep-mask/memory" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="keep-mask/input-unchanged" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="keep-mask/neg-inf" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="keep-mask/non-empty" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="keep-mask/ranking" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="keep-mask/off" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="keep-mask/greedy" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="keep-mask/top-k" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="keep-mask/top-p" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="keep-mask/min-p" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="keep-mask/combined" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="keep-mask/top-p-one" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="keep-mask/invariant" />
  </testsuite>
  <testsuite name="keep-mask fast-numba" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-numba" name="keep-mask">
      <skipped message="left to --profile nightly: on a CPU, fast runs the same kernels" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask fast-torch (maskcheck 0.2.0, cpu)" time="22.847" tests="15" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="1291" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=unfiltered, temperature=first" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="keep-mask/runs" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="keep-mask/output" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="keep-mask/memory" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="keep-mask/input-unchanged" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="keep-mask/neg-inf" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="keep-mask/non-empty" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="keep-mask/ranking" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="keep-mask/off" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="keep-mask/greedy" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="keep-mask/top-k" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="keep-mask/top-p" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="keep-mask/min-p" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="keep-mask/combined" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="keep-mask/top-p-one" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="keep-mask/invariant" />
  </testsuite>
  <testsuite name="keep-mask fast-triton (maskcheck 0.2.0, triton-interpreter)" time="58.521" tests="15" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="122" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=unfiltered, temperature=first" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="keep-mask/runs" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="keep-mask/output" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="keep-mask/memory" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="keep-mask/input-unchanged" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="keep-mask/neg-inf" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="keep-mask/non-empty" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="keep-mask/ranking" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="keep-mask/off" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="keep-mask/greedy" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="keep-mask/top-k" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="keep-mask/top-p" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="keep-mask/min-p" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="keep-mask/combined" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="keep-mask/top-p-one" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="keep-mask/invariant" />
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
  <testsuite name="keep-mask sglang (sglang 1.0.1, cpu)" time="13.761" tests="15" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="1291" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=joint, top-k-ties=split, top-p-ties=split, greedy=argmax, temperature=first" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="keep-mask sglang-0.5" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="sglang-0.5" name="keep-mask">
      <skipped message="sglang 1.0.1 is installed, and the adapter supports ==0.5.12.*" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask transformers (transformers 5.27.1, cpu)" time="12.585" tests="15" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="1286" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=argmax, temperature=first" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="keep-mask vllm (vllm 0.35.0, triton-interpreter)" time="72.759" tests="15" failures="0" errors="0" skipped="7">
    <properties>
      <property name="cases" value="122" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=min-p-first, top-k-ties=split, top-p-ties=split, greedy=filtered, temperature=first" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="keep-mask/runs" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="keep-mask/output" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="keep-mask/memory" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="keep-mask/input-unchanged" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="keep-mask/neg-inf" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="keep-mask/non-empty">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-top-p-exp-range, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-top-p-unresolved" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="keep-mask/ranking" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="keep-mask/off" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="keep-mask/greedy">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-top-p-exp-range, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-top-p-unresolved" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-k">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-top-p-exp-range, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-top-p-unresolved" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-p">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-top-p-exp-range, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-top-p-unresolved" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="keep-mask/min-p" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="keep-mask/combined">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-top-p-exp-range, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-top-p-unresolved" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-p-one">
      <skipped message="strict; name it with --property" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="keep-mask/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask vllm-min-p (vllm 0.35.0, triton-interpreter)" time="11.011" tests="15" failures="0" errors="0" skipped="6">
    <properties>
      <property name="cases" value="259" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=split, top-p-ties=split, greedy=filtered, temperature=first" />
      <property name="not tested" value="temperature, top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="keep-mask vllm-sort (vllm 0.35.0, cpu)" time="21.435" tests="15" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="1272" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=filtered, temperature=first" />
      <property name="not tested" value="temperature, min_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="keep-mask vllm-triton (vllm 0.35.0, triton-interpreter)" time="64.507" tests="15" failures="0" errors="0" skipped="8">
    <properties>
      <property name="cases" value="236" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=split, top-p-ties=split, greedy=filtered, temperature=first" />
      <property name="not tested" value="temperature, min_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm-triton (vllm 0.35.0, triton-interpreter)" name="keep-mask/runs" />
    <testcase classname="vllm-triton (vllm 0.35.0, triton-interpreter)" name="keep-mask/output" />
    <testcase classname="vllm-triton (vllm 0.35.0, triton-interpreter)" name="keep-mask/memory" />
    <testcase classname="vllm-triton (vllm 0.35.0, triton-interpreter)" name="keep-mask/input-unchanged" />
    <testcase classname="vllm-triton (vllm 0.35.0, triton-interpreter)" name="keep-mask/neg-inf" />
    <testcase classname="vllm-triton (vllm 0.35.0, triton-interpreter)" name="keep-mask/non-empty">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-top-p-exp-range, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-top-p-unresolved" />
    </testcase>
    <testcase classname="vllm-triton (vllm 0.35.0, triton-interpreter)" name="keep-mask/ranking" />
    <testcase classname="vllm-triton (vllm 0.35.0, triton-interpreter)" name="keep-mask/off" />
    <testcase classname="vllm-triton (vllm 0.35.0, triton-interpreter)" name="keep-mask/greedy">
      <skipped message="the target takes no temperature" />
    </testcase>
    <testcase classname="vllm-triton (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-k">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-top-p-exp-range, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-top-p-unresolved" />
    </testcase>
    <testcase classname="vllm-triton (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-p">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-top-p-exp-range, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-top-p-unresolved" />
    </testcase>
    <testcase classname="vllm-triton (vllm 0.35.0, triton-interpreter)" name="keep-mask/min-p">
      <skipped message="the target takes no min_p" />
    </testcase>
    <testcase classname="vllm-triton (vllm 0.35.0, triton-interpreter)" name="keep-mask/combined">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-top-p-exp-range, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-top-p-unresolved" />
    </testcase>
    <testcase classname="vllm-triton (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-p-one">
      <skipped message="strict; name it with --property" />
    </testcase>
    <testcase classname="vllm-triton (vllm 0.35.0, triton-interpreter)" name="keep-mask/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" time="96.619" tests="15" failures="0" errors="0" skipped="8">
    <properties>
      <property name="cases" value="84" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=split, top-p-ties=split, greedy=filtered, temperature=first" />
      <property name="not tested" value="temperature, min_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" name="keep-mask/runs" />
    <testcase classname="vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" name="keep-mask/output" />
    <testcase classname="vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" name="keep-mask/memory" />
    <testcase classname="vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" name="keep-mask/input-unchanged" />
    <testcase classname="vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" name="keep-mask/neg-inf" />
    <testcase classname="vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" name="keep-mask/non-empty">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-split-unresolved, vllm-split-keeps-lowest-tie" />
    </testcase>
    <testcase classname="vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" name="keep-mask/ranking" />
    <testcase classname="vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" name="keep-mask/off" />
    <testcase classname="vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" name="keep-mask/greedy">
      <skipped message="the target takes no temperature" />
    </testcase>
    <testcase classname="vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-k">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-split-unresolved, vllm-split-keeps-lowest-tie" />
    </testcase>
    <testcase classname="vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-p">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-split-unresolved, vllm-split-keeps-lowest-tie" />
    </testcase>
    <testcase classname="vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" name="keep-mask/min-p">
      <skipped message="the target takes no min_p" />
    </testcase>
    <testcase classname="vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" name="keep-mask/combined">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-split-unresolved, vllm-split-keeps-lowest-tie" />
    </testcase>
    <testcase classname="vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-p-one">
      <skipped message="strict; name it with --property" />
    </testcase>
    <testcase classname="vllm-triton-cuda (vllm 0.35.0, triton-interpreter)" name="keep-mask/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask vllm-triton-split (vllm 0.35.0, triton-interpreter)" time="60.063" tests="15" failures="0" errors="0" skipped="7">
    <properties>
      <property name="cases" value="70" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=split, top-p-ties=split, greedy=filtered, temperature=first" />
      <property name="not tested" value="temperature, top_k, min_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/runs" />
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/output" />
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/memory" />
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/input-unchanged" />
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/neg-inf" />
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/non-empty" />
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/ranking" />
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/off" />
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/greedy">
      <skipped message="the target takes no temperature" />
    </testcase>
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-k">
      <skipped message="the target takes no top_k" />
    </testcase>
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-p">
      <skipped message="known finding: vllm-split-unresolved, vllm-split-keeps-lowest-tie, vllm-top-p-unresolved" />
    </testcase>
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/min-p">
      <skipped message="the target takes no min_p" />
    </testcase>
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/combined">
      <skipped message="no case exercised it" />
    </testcase>
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-p-one">
      <skipped message="strict; name it with --property" />
    </testcase>
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-keep-mask fast (maskcheck 0.2.0, gloo, 3 ranks)" time="35.458" tests="21" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="688" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=unfiltered, temperature=first" />
      <property name="not tested" value="backend (left at the default)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/runs" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/output" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/memory" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/input-unchanged" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/collectives" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/nccl-safe" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/refuses" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/refusal-message" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/padding" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/inactive-rows" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/neg-inf" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/non-empty" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/ranking" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/off" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/greedy" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/top-k" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/top-p" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/min-p" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/combined" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/top-p-one" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-keep-mask/invariant" />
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
  <testsuite name="bitmask-valid fast (maskcheck 0.2.0, cpu)" time="4.239" tests="6" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="862" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="not tested" value="backend (left at the default)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="bitmask-valid/runs" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="bitmask-valid/output" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="bitmask-valid/memory" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="bitmask-valid/input-unchanged" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="bitmask-valid/live-row" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="bitmask-valid/dead-row" />
  </testsuite>
  <testsuite name="bitmask-valid fast-numba" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-numba" name="bitmask-valid">
      <skipped message="left to --profile nightly: on a CPU, fast runs the same kernels" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-valid fast-torch (maskcheck 0.2.0, cpu)" time="3.176" tests="6" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="862" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="bitmask-valid/runs" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="bitmask-valid/output" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="bitmask-valid/memory" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="bitmask-valid/input-unchanged" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="bitmask-valid/live-row" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="bitmask-valid/dead-row" />
  </testsuite>
  <testsuite name="bitmask-valid fast-triton (maskcheck 0.2.0, triton-interpreter)" time="6.357" tests="6" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="302" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="bitmask-valid/runs" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="bitmask-valid/output" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="bitmask-valid/memory" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="bitmask-valid/input-unchanged" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="bitmask-valid/live-row" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="bitmask-valid/dead-row" />
  </testsuite>
  <testsuite name="bitmask-valid tensorrt-llm" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="tensorrt-llm" name="bitmask-valid">
      <skipped message="tensorrt-llm is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply fast (maskcheck 0.2.0, cpu)" time="9.428" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="835" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="not tested" value="vocab_start, backend (left at the default)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="bitmask-apply/runs" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="bitmask-apply/output" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="bitmask-apply/memory" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="bitmask-apply/forbidden" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="bitmask-apply/allowed" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="bitmask-apply/other-columns" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="bitmask-apply/other-rows" />
  </testsuite>
  <testsuite name="bitmask-apply fast-numba" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-numba" name="bitmask-apply">
      <skipped message="left to --profile nightly: on a CPU, fast runs the same kernels" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply fast-torch (maskcheck 0.2.0, cpu)" time="4.877" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="835" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="not tested" value="vocab_start (left at the default)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="bitmask-apply/runs" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="bitmask-apply/output" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="bitmask-apply/memory" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="bitmask-apply/forbidden" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="bitmask-apply/allowed" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="bitmask-apply/other-columns" />
    <testcase classname="fast-torch (maskcheck 0.2.0, cpu)" name="bitmask-apply/other-rows" />
  </testsuite>
  <testsuite name="bitmask-apply fast-triton (maskcheck 0.2.0, triton-interpreter)" time="8.387" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="268" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="not tested" value="vocab_start (left at the default)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="bitmask-apply/runs" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="bitmask-apply/output" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="bitmask-apply/memory" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="bitmask-apply/forbidden" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="bitmask-apply/allowed" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="bitmask-apply/other-columns" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="bitmask-apply/other-rows" />
  </testsuite>
  <testsuite name="bitmask-apply llguidance (llguidance 1.9.1, cpu)" time="19.016" tests="8" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="831" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=masked" />
      <property name="not tested" value="vocab_size, indices (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="bitmask-apply llguidance-numpy (llguidance 1.9.1, cpu)" time="10.212" tests="8" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="831" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=masked" />
      <property name="not tested" value="vocab_size, indices (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="bitmask-apply sglang (sglang 1.0.1, triton-interpreter)" time="15.332" tests="8" failures="0" errors="0" skipped="5">
    <properties>
      <property name="cases" value="267" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="not tested" value="vocab_size (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="bitmask-apply/other-columns">
      <skipped message="known finding: sglang-width-for-stride" />
    </testcase>
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="bitmask-apply/other-rows">
      <skipped message="known finding: sglang-width-for-stride" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply sglang-0.5" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="sglang-0.5" name="bitmask-apply">
      <skipped message="sglang 1.0.1 is installed, and the adapter supports ==0.5.12.*" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply vllm (vllm 0.35.0, triton-interpreter)" time="13.780" tests="8" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="267" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="not tested" value="vocab_size (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="bitmask-apply xgrammar (xgrammar 0.2.9, cpu)" time="13.131" tests="8" failures="0" errors="0" skipped="5">
    <properties>
      <property name="cases" value="835" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
      <skipped message="it runs only on cuda, not on cpu" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply xgrammar-torch (xgrammar 0.2.9, cpu)" time="14.907" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="835" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
      <skipped message="it runs only on cuda, not on cpu" />
    </testcase>
  </testsuite>
  <testsuite name="grammar-matcher llguidance (llguidance 1.9.1, cpu)" time="26.758" tests="7" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="625" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="unfinishable=allowed, forced-text=exact, lexing=greedy, stop-spelling=ignored, dead-end=stop-only" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="grammar-matcher outlines-core (outlines-core 0.2.14, cpu)" time="30.077" tests="7" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="540" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="unfinishable=masked, forced-text=exact, lexing=exact, stop-spelling=ignored, dead-end=empty" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="grammar-matcher/runs" />
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="grammar-matcher/mask">
      <skipped message="known finding: outlines-first-alternative, outlines-regex-past-a-match" />
    </testcase>
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="grammar-matcher/stop">
      <skipped message="known finding: outlines-first-alternative, outlines-regex-past-a-match" />
    </testcase>
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="grammar-matcher/accept" />
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="grammar-matcher/reject" />
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="grammar-matcher/rollback" />
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="grammar-matcher/buffer" />
  </testsuite>
  <testsuite name="grammar-matcher xgrammar (xgrammar 0.2.9, cpu)" time="27.415" tests="7" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="625" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="unfinishable=allowed, forced-text=exact, lexing=exact, stop-spelling=completes, dead-end=empty" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="grammar-matcher/runs">
      <skipped message="known finding: xgrammar-counted-cycle, xgrammar-false-dead-end, xgrammar-recursive-root, xgrammar-surrogate, xgrammar-regex-escaped-caret, xgrammar-regex-long-escape" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="grammar-matcher/mask">
      <skipped message="known finding: xgrammar-counted-cycle, xgrammar-false-dead-end, xgrammar-recursive-root, xgrammar-surrogate, xgrammar-regex-escaped-caret, xgrammar-regex-long-escape" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="grammar-matcher/stop" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="grammar-matcher/accept" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="grammar-matcher/reject" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="grammar-matcher/rollback" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="grammar-matcher/buffer" />
  </testsuite>
  <testsuite name="json-schema llguidance (llguidance 1.9.1, cpu)" time="5.050" tests="5" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="272" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="json-schema/runs" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="json-schema/json" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="json-schema/sound">
      <skipped message="known finding: llguidance-schema-minus-zero, llguidance-schema-short-decimal, llguidance-schema-escaped-key, llguidance-schema-rounded-bound, llguidance-schema-repeated-key" />
    </testcase>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="json-schema/complete">
      <skipped message="known finding: llguidance-schema-minus-zero, llguidance-schema-short-decimal, llguidance-schema-escaped-key, llguidance-schema-rounded-bound, llguidance-schema-repeated-key" />
    </testcase>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="json-schema/live" />
  </testsuite>
  <testsuite name="json-schema outlines-core (outlines-core 0.2.14, cpu)" time="4.545" tests="5" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="207" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="json-schema/runs">
      <skipped message="known finding: outlines-unescaped, outlines-one-keyword, outlines-combinators, outlines-property-counts, outlines-token-past-a-match, outlines-beside-enum, outlines-count-with-a-fraction, outlines-undeclared-required, outlines-closed-empty-object" />
    </testcase>
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="json-schema/json">
      <skipped message="known finding: outlines-unescaped, outlines-one-keyword, outlines-combinators, outlines-property-counts, outlines-token-past-a-match, outlines-beside-enum, outlines-count-with-a-fraction, outlines-undeclared-required, outlines-closed-empty-object" />
    </testcase>
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="json-schema/sound">
      <skipped message="known finding: outlines-unescaped, outlines-one-keyword, outlines-combinators, outlines-property-counts, outlines-token-past-a-match, outlines-beside-enum, outlines-count-with-a-fraction, outlines-undeclared-required, outlines-closed-empty-object" />
    </testcase>
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="json-schema/complete">
      <skipped message="known finding: outlines-unescaped, outlines-one-keyword, outlines-combinators, outlines-property-counts, outlines-token-past-a-match, outlines-beside-enum, outlines-count-with-a-fraction, outlines-undeclared-required, outlines-closed-empty-object" />
    </testcase>
    <testcase classname="outlines-core (outlines-core 0.2.14, cpu)" name="json-schema/live" />
  </testsuite>
  <testsuite name="json-schema xgrammar (xgrammar 0.2.9, cpu)" time="6.692" tests="5" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="250" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="json-schema/runs" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="json-schema/json">
      <skipped message="known finding: xgrammar-schema-raw-strings, xgrammar-schema-surrogate, xgrammar-schema-escaped-key, xgrammar-schema-beside-ref, xgrammar-schema-recursive-root, xgrammar-schema-beside-enum, xgrammar-schema-beside-any-of, xgrammar-schema-undeclared-required, xgrammar-schema-shapeless, xgrammar-schema-pattern-over-property, xgrammar-schema-anchor, xgrammar-schema-six-decimals, xgrammar-schema-overlong, xgrammar-schema-repeated-key, xgrammar-schema-untyped" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="json-schema/sound">
      <skipped message="known finding: xgrammar-schema-raw-strings, xgrammar-schema-surrogate, xgrammar-schema-escaped-key, xgrammar-schema-beside-ref, xgrammar-schema-recursive-root, xgrammar-schema-beside-enum, xgrammar-schema-beside-any-of, xgrammar-schema-undeclared-required, xgrammar-schema-shapeless, xgrammar-schema-pattern-over-property, xgrammar-schema-anchor, xgrammar-schema-six-decimals, xgrammar-schema-overlong, xgrammar-schema-repeated-key, xgrammar-schema-untyped" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="json-schema/complete">
      <skipped message="known finding: xgrammar-schema-raw-strings, xgrammar-schema-surrogate, xgrammar-schema-escaped-key, xgrammar-schema-beside-ref, xgrammar-schema-recursive-root, xgrammar-schema-beside-enum, xgrammar-schema-beside-any-of, xgrammar-schema-undeclared-required, xgrammar-schema-shapeless, xgrammar-schema-pattern-over-property, xgrammar-schema-anchor, xgrammar-schema-six-decimals, xgrammar-schema-overlong, xgrammar-schema-repeated-key, xgrammar-schema-untyped" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="json-schema/live" />
  </testsuite>
  <testsuite name="structural-tag llguidance (llguidance 1.9.1, cpu)" time="4.312" tests="5" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="60" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="separators=compact" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="structural-tag/runs" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="structural-tag/sound">
      <skipped message="known finding: llguidance-tag-spelled-trigger, llguidance-tag-closing-token" />
    </testcase>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="structural-tag/complete">
      <skipped message="known finding: llguidance-tag-spelled-trigger, llguidance-tag-closing-token" />
    </testcase>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="structural-tag/live" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="structural-tag/rollback" />
  </testsuite>
  <testsuite name="structural-tag vllm-guidance (vllm 0.35.0, cpu)" time="9.132" tests="5" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="60" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="separators=compact" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm-guidance (vllm 0.35.0, cpu)" name="structural-tag/runs" />
    <testcase classname="vllm-guidance (vllm 0.35.0, cpu)" name="structural-tag/sound">
      <skipped message="known finding: llguidance-tag-spelled-trigger, llguidance-tag-closing-token, vllm-guidance-tag-schema" />
    </testcase>
    <testcase classname="vllm-guidance (vllm 0.35.0, cpu)" name="structural-tag/complete">
      <skipped message="known finding: llguidance-tag-spelled-trigger, llguidance-tag-closing-token, vllm-guidance-tag-schema" />
    </testcase>
    <testcase classname="vllm-guidance (vllm 0.35.0, cpu)" name="structural-tag/live" />
    <testcase classname="vllm-guidance (vllm 0.35.0, cpu)" name="structural-tag/rollback" />
  </testsuite>
  <testsuite name="structural-tag xgrammar (xgrammar 0.2.9, cpu)" time="4.762" tests="5" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="60" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="separators=compact" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="structural-tag/runs" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="structural-tag/sound" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="structural-tag/complete">
      <skipped message="known finding: xgrammar-tag-token-inside-token" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="structural-tag/live" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="structural-tag/rollback" />
  </testsuite>
  <testsuite name="guided-decoder fast (maskcheck 0.2.0, cpu)" time="6.205" tests="11" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="416" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="guided-decoder/runs" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="guided-decoder/rows" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="guided-decoder/unguided" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="guided-decoder/draft-rows" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="guided-decoder/rollback" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="guided-decoder/support" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="guided-decoder/dead-end" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="guided-decoder/draft-dead-end" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="guided-decoder/commits" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="guided-decoder/isolation" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="guided-decoder/bad-input" />
  </testsuite>
  <testsuite name="guided-decoder fast-llguidance (maskcheck 0.2.0, cpu)" time="7.008" tests="11" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="416" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-llguidance (maskcheck 0.2.0, cpu)" name="guided-decoder/runs" />
    <testcase classname="fast-llguidance (maskcheck 0.2.0, cpu)" name="guided-decoder/rows" />
    <testcase classname="fast-llguidance (maskcheck 0.2.0, cpu)" name="guided-decoder/unguided" />
    <testcase classname="fast-llguidance (maskcheck 0.2.0, cpu)" name="guided-decoder/draft-rows" />
    <testcase classname="fast-llguidance (maskcheck 0.2.0, cpu)" name="guided-decoder/rollback" />
    <testcase classname="fast-llguidance (maskcheck 0.2.0, cpu)" name="guided-decoder/support" />
    <testcase classname="fast-llguidance (maskcheck 0.2.0, cpu)" name="guided-decoder/dead-end" />
    <testcase classname="fast-llguidance (maskcheck 0.2.0, cpu)" name="guided-decoder/draft-dead-end" />
    <testcase classname="fast-llguidance (maskcheck 0.2.0, cpu)" name="guided-decoder/commits" />
    <testcase classname="fast-llguidance (maskcheck 0.2.0, cpu)" name="guided-decoder/isolation" />
    <testcase classname="fast-llguidance (maskcheck 0.2.0, cpu)" name="guided-decoder/bad-input" />
  </testsuite>
  <testsuite name="guided-decoder tensorrt-llm" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="tensorrt-llm" name="guided-decoder">
      <skipped message="tensorrt-llm is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="determinism-config fast (maskcheck 0.2.0, cpu)" time="1.032" tests="10" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="555" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="override=ignored" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="determinism-config/runs" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="determinism-config/result" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="determinism-config/defaults" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="determinism-config/user-keys" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="determinism-config/other-options" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="determinism-config/off" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="determinism-config/off-adds-nothing" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="determinism-config/idempotent" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="determinism-config/no-sharing" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="determinism-config/starts" />
  </testsuite>
  <testsuite name="determinism-config verl (verl 0.9.1, cpu)" time="2.185" tests="10" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="555" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="override=ignored" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="determinism-config vllm (vllm 0.35.0, cpu)" time="6.731" tests="10" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="530" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="override=followed" />
      <property name="not tested" value="full_determinism (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="penalties fast (maskcheck 0.2.0, cpu)" time="5.723" tests="14" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="659" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="prompt=counted, order=repetition-first, bias=first" />
      <property name="not tested" value="backend (left at the default)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="penalties/runs" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="penalties/output" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="penalties/memory" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="penalties/input-unchanged" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="penalties/neg-inf" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="penalties/no-nan" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="penalties/other-tokens" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="penalties/other-rows" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="penalties/repetition" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="penalties/frequency" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="penalties/presence" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="penalties/bias" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="penalties/combined" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="penalties/rounded-once" />
  </testsuite>
  <testsuite name="penalties fast-triton" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-triton" name="penalties">
      <skipped message="left to --profile nightly: each call runs several kernels in Triton's interpreter, which is slow" />
    </testcase>
  </testsuite>
  <testsuite name="penalties sglang (sglang 1.0.1, cpu)" time="11.263" tests="14" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="658" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="prompt=ignored, order=repetition-last, bias=last" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="penalties/runs" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="penalties/output" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="penalties/memory" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="penalties/input-unchanged" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="penalties/neg-inf" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="penalties/no-nan" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="penalties/other-tokens" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="penalties/other-rows" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="penalties/repetition" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="penalties/frequency" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="penalties/presence" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="penalties/bias" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="penalties/combined" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="penalties/rounded-once">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="penalties transformers (transformers 5.27.1, cpu)" time="10.662" tests="14" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="645" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="prompt=counted, order=repetition-first, bias=first" />
      <property name="not tested" value="frequency_penalty, presence_penalty (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="penalties vllm (vllm 0.35.0, triton-interpreter)" time="21.663" tests="14" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="101" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="prompt=counted, order=repetition-first, bias=first" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="penalties/runs" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="penalties/output" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="penalties/memory" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="penalties/input-unchanged" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="penalties/neg-inf" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="penalties/no-nan" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="penalties/other-tokens" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="penalties/other-rows" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="penalties/repetition" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="penalties/frequency" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="penalties/presence" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="penalties/bias" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="penalties/combined" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="penalties/rounded-once">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="penalties vllm-torch (vllm 0.35.0, cpu)" time="20.439" tests="14" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="656" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="prompt=counted, order=repetition-first, bias=first" />
      <property name="not tested" value="logit_bias (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm-torch (vllm 0.35.0, cpu)" name="penalties/runs" />
    <testcase classname="vllm-torch (vllm 0.35.0, cpu)" name="penalties/output" />
    <testcase classname="vllm-torch (vllm 0.35.0, cpu)" name="penalties/memory" />
    <testcase classname="vllm-torch (vllm 0.35.0, cpu)" name="penalties/input-unchanged" />
    <testcase classname="vllm-torch (vllm 0.35.0, cpu)" name="penalties/neg-inf" />
    <testcase classname="vllm-torch (vllm 0.35.0, cpu)" name="penalties/no-nan" />
    <testcase classname="vllm-torch (vllm 0.35.0, cpu)" name="penalties/other-tokens" />
    <testcase classname="vllm-torch (vllm 0.35.0, cpu)" name="penalties/other-rows" />
    <testcase classname="vllm-torch (vllm 0.35.0, cpu)" name="penalties/repetition" />
    <testcase classname="vllm-torch (vllm 0.35.0, cpu)" name="penalties/frequency" />
    <testcase classname="vllm-torch (vllm 0.35.0, cpu)" name="penalties/presence" />
    <testcase classname="vllm-torch (vllm 0.35.0, cpu)" name="penalties/bias">
      <skipped message="the target takes no logit_bias" />
    </testcase>
    <testcase classname="vllm-torch (vllm 0.35.0, cpu)" name="penalties/combined" />
    <testcase classname="vllm-torch (vllm 0.35.0, cpu)" name="penalties/rounded-once">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="batch-sampler fast (maskcheck 0.2.0, cpu)" time="27.611" tests="13" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="215" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="prompt=counted, penalties=repetition-first, bias=first, bad-words=output, temperature=first, filters=sequential, logprobs=raw" />
      <property name="not tested" value="backend (left at the default)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="batch-sampler/runs" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="batch-sampler/output" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="batch-sampler/allowed-ids" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="batch-sampler/bad-words" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="batch-sampler/min-tokens" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="batch-sampler/grammar" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="batch-sampler/greedy" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="batch-sampler/support" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="batch-sampler/frequencies" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="batch-sampler/seeded" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="batch-sampler/preemption" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="batch-sampler/independent" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="batch-sampler/logprobs" />
  </testsuite>
  <testsuite name="batch-sampler fast-torch" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-torch" name="batch-sampler">
      <skipped message="left to --profile nightly: it takes a millisecond for a step, and a check has thousands" />
    </testcase>
  </testsuite>
  <testsuite name="batch-sampler fast-triton" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-triton" name="batch-sampler">
      <skipped message="left to --profile nightly: each call runs several kernels in Triton's interpreter, which is slow" />
    </testcase>
  </testsuite>
  <testsuite name="batch-sampler sglang (sglang 1.0.1, triton-interpreter)" time="36.234" tests="13" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="132" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="prompt=ignored, penalties=repetition-last, bias=last, bad-words=output, temperature=first, filters=joint, logprobs=scaled" />
      <property name="not tested" value="device, allowed_token_ids, bad_words (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="batch-sampler/runs" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="batch-sampler/output" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="batch-sampler/allowed-ids">
      <skipped message="the target takes no allowed_token_ids" />
    </testcase>
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="batch-sampler/bad-words">
      <skipped message="the target takes no bad_words" />
    </testcase>
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="batch-sampler/min-tokens" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="batch-sampler/grammar" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="batch-sampler/greedy" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="batch-sampler/support" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="batch-sampler/frequencies" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="batch-sampler/seeded">
      <skipped message="known finding: sglang-seeded-route" />
    </testcase>
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="batch-sampler/preemption" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="batch-sampler/independent" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="batch-sampler/logprobs" />
  </testsuite>
  <testsuite name="batch-sampler transformers (transformers 5.27.1, cpu)" time="8.844" tests="13" failures="0" errors="0" skipped="6">
    <properties>
      <property name="cases" value="136" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="prompt=counted, penalties=repetition-first, bias=first, bad-words=history, temperature=first, filters=sequential, logprobs=filtered" />
      <property name="not tested" value="tokens, min_p, seed, repetition_penalty, frequency_penalty, presence_penalty, logit_bias, allowed_token_ids, bad_words, min_tokens, logprob_token_ids, grammar (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="batch-sampler/runs" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="batch-sampler/output" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="batch-sampler/allowed-ids">
      <skipped message="the target takes no allowed_token_ids" />
    </testcase>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="batch-sampler/bad-words">
      <skipped message="the target takes no bad_words" />
    </testcase>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="batch-sampler/min-tokens">
      <skipped message="the target takes no min_tokens" />
    </testcase>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="batch-sampler/grammar">
      <skipped message="the target takes no grammar" />
    </testcase>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="batch-sampler/greedy" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="batch-sampler/support" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="batch-sampler/frequencies" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="batch-sampler/seeded">
      <skipped message="the target takes no seed" />
    </testcase>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="batch-sampler/preemption">
      <skipped message="the target takes no seed" />
    </testcase>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="batch-sampler/independent" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="batch-sampler/logprobs" />
  </testsuite>
  <testsuite name="batch-sampler vllm" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="vllm" name="batch-sampler">
      <skipped message="left to --profile nightly: each step runs a dozen kernels in Triton's interpreter" />
    </testcase>
  </testsuite>
  <testsuite name="batch-sampler vllm-input-batch" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="vllm-input-batch" name="batch-sampler">
      <skipped message="vllm 0.35.0 is installed, and the adapter supports &lt;0.30" />
    </testcase>
  </testsuite>
  <testsuite name="sample fast (maskcheck 0.2.0, cpu)" time="10.765" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="321" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=unfiltered, temperature=first" />
      <property name="not tested" value="backend (left at the default)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="sample/runs" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="sample/output" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="sample/input-unchanged" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="sample/support" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="sample/greedy" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="sample/distribution" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="sample/independent" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="sample/seeded" />
  </testsuite>
  <testsuite name="sample fast-torch" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-torch" name="sample">
      <skipped message="left to --profile nightly: it gives the same tokens as the target `fast`" />
    </testcase>
  </testsuite>
  <testsuite name="sample fast-triton" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-triton" name="sample">
      <skipped message="left to --profile nightly: each call runs several kernels in Triton's interpreter, which is slow" />
    </testcase>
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
  <testsuite name="sample flashinfer-logits" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="flashinfer-logits" name="sample">
      <skipped message="flashinfer-python is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="sample flashinfer-min-p" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="flashinfer-min-p" name="sample">
      <skipped message="flashinfer-python is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="sample flashinfer-top-k" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="flashinfer-top-k" name="sample">
      <skipped message="flashinfer-python is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="sample flashinfer-top-p" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="flashinfer-top-p" name="sample">
      <skipped message="flashinfer-python is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="sample sglang (sglang 1.0.1, triton-interpreter)" time="29.548" tests="8" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="119" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=joint, top-k-ties=split, top-p-ties=split, greedy=argmax, temperature=first" />
      <property name="not tested" value="generator (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="sample/runs" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="sample/output" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="sample/input-unchanged" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="sample/support" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="sample/greedy" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="sample/distribution">
      <skipped message="no case exercised it" />
    </testcase>
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="sample/independent">
      <skipped message="no case exercised it" />
    </testcase>
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="sample/seeded">
      <skipped message="known finding: sglang-seeded-route" />
    </testcase>
  </testsuite>
  <testsuite name="sample sglang-0.5" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="sglang-0.5" name="sample">
      <skipped message="sglang 1.0.1 is installed, and the adapter supports ==0.5.12.*" />
    </testcase>
  </testsuite>
  <testsuite name="sample torch-multinomial (torch 2.13.0+cpu, cpu)" time="2.485" tests="8" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="129" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=argmax, temperature=first" />
      <property name="not tested" value="temperature, top_k, top_p, min_p, seeds, positions (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="torch-multinomial (torch 2.13.0+cpu, cpu)" name="sample/runs" />
    <testcase classname="torch-multinomial (torch 2.13.0+cpu, cpu)" name="sample/output" />
    <testcase classname="torch-multinomial (torch 2.13.0+cpu, cpu)" name="sample/input-unchanged" />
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
  <testsuite name="sample transformers (transformers 5.27.1, cpu)" time="7.033" tests="8" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="184" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=argmax, temperature=first" />
      <property name="not tested" value="seeds, positions, generator (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="sample/runs" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="sample/output" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="sample/input-unchanged" />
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
  <testsuite name="sample vllm (vllm 0.35.0, triton-interpreter)" time="35.032" tests="8" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="96" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=min-p-first, top-k-ties=split, top-p-ties=split, greedy=filtered, temperature=first" />
      <property name="not tested" value="top_k, top_p, min_p, generator (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="sample/runs" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="sample/output" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="sample/input-unchanged" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="sample/support" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="sample/greedy" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="sample/distribution">
      <skipped message="no case exercised it" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="sample/independent">
      <skipped message="no case exercised it" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="sample/seeded" />
  </testsuite>
  <testsuite name="speculative fast (maskcheck 0.2.0, cpu)" time="15.732" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="269" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="rule=token" />
      <property name="not tested" value="parents, temperature, top_k, top_p, min_p (not taken); backend (left at the default)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="speculative/runs" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="speculative/output" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="speculative/input-unchanged" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="speculative/layout" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="speculative/support" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="speculative/lossless" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="speculative/acceptance" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="speculative/isolation" />
  </testsuite>
  <testsuite name="speculative fast-seeded" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-seeded" name="speculative">
      <skipped message="left to --profile nightly: it differs from the target `fast` only in where its coins come from" />
    </testcase>
  </testsuite>
  <testsuite name="speculative fast-torch" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-torch" name="speculative">
      <skipped message="left to --profile nightly: it gives the same tokens as the target `fast`" />
    </testcase>
  </testsuite>
  <testsuite name="speculative fast-triton" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="fast-triton" name="speculative">
      <skipped message="left to --profile nightly: each call runs several kernels in Triton's interpreter, which is slow" />
    </testcase>
  </testsuite>
  <testsuite name="speculative flashinfer" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="flashinfer" name="speculative">
      <skipped message="flashinfer-python is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="speculative sglang (sglang 1.0.1, triton-interpreter)" time="13.429" tests="8" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="62" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="rule=token" />
      <property name="not tested" value="num_drafts, seeds, positions, generator, greedy, parents, temperature, top_k, top_p, min_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="speculative/runs" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="speculative/output" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="speculative/input-unchanged" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="speculative/layout" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="speculative/support">
      <skipped message="known finding: sglang-chain-empty-residual, sglang-chain-last-coin" />
    </testcase>
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="speculative/lossless" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="speculative/acceptance" />
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="speculative/isolation" />
  </testsuite>
  <testsuite name="speculative sglang-block (sglang 1.0.1, triton-interpreter)" time="27.738" tests="8" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="62" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="rule=block" />
      <property name="not tested" value="num_drafts, seeds, positions, generator, greedy, parents, temperature, top_k, top_p, min_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="sglang-block (sglang 1.0.1, triton-interpreter)" name="speculative/runs" />
    <testcase classname="sglang-block (sglang 1.0.1, triton-interpreter)" name="speculative/output" />
    <testcase classname="sglang-block (sglang 1.0.1, triton-interpreter)" name="speculative/input-unchanged" />
    <testcase classname="sglang-block (sglang 1.0.1, triton-interpreter)" name="speculative/layout" />
    <testcase classname="sglang-block (sglang 1.0.1, triton-interpreter)" name="speculative/support">
      <skipped message="known finding: sglang-block-nan-row, sglang-chain-empty-residual, sglang-chain-last-coin" />
    </testcase>
    <testcase classname="sglang-block (sglang 1.0.1, triton-interpreter)" name="speculative/lossless" />
    <testcase classname="sglang-block (sglang 1.0.1, triton-interpreter)" name="speculative/acceptance" />
    <testcase classname="sglang-block (sglang 1.0.1, triton-interpreter)" name="speculative/isolation" />
  </testsuite>
  <testsuite name="speculative sglang-tree (sglang 1.0.1, triton-interpreter)" time="22.104" tests="8" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="65" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="rule=target-only" />
      <property name="not tested" value="num_drafts, seeds, positions, generator, greedy, temperature, top_k, top_p, min_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="sglang-tree (sglang 1.0.1, triton-interpreter)" name="speculative/runs" />
    <testcase classname="sglang-tree (sglang 1.0.1, triton-interpreter)" name="speculative/output" />
    <testcase classname="sglang-tree (sglang 1.0.1, triton-interpreter)" name="speculative/input-unchanged" />
    <testcase classname="sglang-tree (sglang 1.0.1, triton-interpreter)" name="speculative/layout" />
    <testcase classname="sglang-tree (sglang 1.0.1, triton-interpreter)" name="speculative/support">
      <skipped message="known finding: sglang-tree-last-coin" />
    </testcase>
    <testcase classname="sglang-tree (sglang 1.0.1, triton-interpreter)" name="speculative/lossless" />
    <testcase classname="sglang-tree (sglang 1.0.1, triton-interpreter)" name="speculative/acceptance" />
    <testcase classname="sglang-tree (sglang 1.0.1, triton-interpreter)" name="speculative/isolation" />
  </testsuite>
  <testsuite name="speculative transformers (transformers 5.27.1, cpu)" time="11.340" tests="8" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="148" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="rule=token" />
      <property name="not tested" value="num_drafts, uniforms, seeds, positions, generator, greedy, parents, temperature, top_k, top_p, min_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="speculative/runs">
      <skipped message="known finding: transformers-empty-residual" />
    </testcase>
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="speculative/output" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="speculative/input-unchanged" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="speculative/layout" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="speculative/support" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="speculative/lossless" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="speculative/acceptance" />
    <testcase classname="transformers (transformers 5.27.1, cpu)" name="speculative/isolation" />
  </testsuite>
  <testsuite name="speculative vllm (vllm 0.35.0, triton-interpreter)" time="21.901" tests="8" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="63" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="rule=token" />
      <property name="not tested" value="uniforms, generator, parents, temperature, top_k, top_p, min_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="speculative/runs" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="speculative/output" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="speculative/input-unchanged" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="speculative/layout" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="speculative/support">
      <skipped message="known finding: vllm-empty-residual" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="speculative/lossless">
      <skipped message="no case exercised it" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="speculative/acceptance">
      <skipped message="no case exercised it" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="speculative/isolation" />
  </testsuite>
  <testsuite name="speculative vllm-block (vllm 0.35.0, triton-interpreter)" time="26.455" tests="8" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="63" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="rule=block" />
      <property name="not tested" value="uniforms, generator, parents, temperature, top_k, top_p, min_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm-block (vllm 0.35.0, triton-interpreter)" name="speculative/runs" />
    <testcase classname="vllm-block (vllm 0.35.0, triton-interpreter)" name="speculative/output" />
    <testcase classname="vllm-block (vllm 0.35.0, triton-interpreter)" name="speculative/input-unchanged" />
    <testcase classname="vllm-block (vllm 0.35.0, triton-interpreter)" name="speculative/layout" />
    <testcase classname="vllm-block (vllm 0.35.0, triton-interpreter)" name="speculative/support">
      <skipped message="known finding: vllm-block-dead-row, vllm-empty-residual" />
    </testcase>
    <testcase classname="vllm-block (vllm 0.35.0, triton-interpreter)" name="speculative/lossless">
      <skipped message="no case exercised it" />
    </testcase>
    <testcase classname="vllm-block (vllm 0.35.0, triton-interpreter)" name="speculative/acceptance">
      <skipped message="no case exercised it" />
    </testcase>
    <testcase classname="vllm-block (vllm 0.35.0, triton-interpreter)" name="speculative/isolation" />
  </testsuite>
  <testsuite name="log-probs fast (maskcheck 0.2.0, cpu)" time="11.792" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="460" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="log-probs/runs" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="log-probs/output" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="log-probs/memory" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="log-probs/input-unchanged" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="log-probs/finite" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="log-probs/value" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="log-probs/gradient" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="log-probs/invariant" />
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
  <testsuite name="log-probs fast-triton (maskcheck 0.2.0, triton-interpreter)" time="7.350" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="75" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="log-probs/runs" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="log-probs/output" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="log-probs/memory" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="log-probs/input-unchanged" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="log-probs/finite" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="log-probs/value" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="log-probs/gradient" />
    <testcase classname="fast-triton (maskcheck 0.2.0, triton-interpreter)" name="log-probs/invariant" />
  </testsuite>
  <testsuite name="log-probs liger (liger-kernel 0.8.7, triton-interpreter)" time="14.090" tests="8" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="94" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="temperature, keep_mask, top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="liger (liger-kernel 0.8.7, triton-interpreter)" name="log-probs/runs" />
    <testcase classname="liger (liger-kernel 0.8.7, triton-interpreter)" name="log-probs/output" />
    <testcase classname="liger (liger-kernel 0.8.7, triton-interpreter)" name="log-probs/memory" />
    <testcase classname="liger (liger-kernel 0.8.7, triton-interpreter)" name="log-probs/input-unchanged" />
    <testcase classname="liger (liger-kernel 0.8.7, triton-interpreter)" name="log-probs/finite">
      <skipped message="known finding: liger-masked-block" />
    </testcase>
    <testcase classname="liger (liger-kernel 0.8.7, triton-interpreter)" name="log-probs/value" />
    <testcase classname="liger (liger-kernel 0.8.7, triton-interpreter)" name="log-probs/gradient" />
    <testcase classname="liger (liger-kernel 0.8.7, triton-interpreter)" name="log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs openrlhf (openrlhf 0.11.2, cpu)" time="6.298" tests="8" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="449" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="keep_mask, top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="log-probs/runs" />
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="log-probs/output" />
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="log-probs/memory" />
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="log-probs/input-unchanged">
      <skipped message="known finding: openrlhf-scales-in-place" />
    </testcase>
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="log-probs/finite" />
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="log-probs/value" />
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="log-probs/gradient" />
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs openrlhf-flash-attn" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="openrlhf-flash-attn" name="log-probs">
      <skipped message="flash-attn is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs sglang (sglang 1.0.1, cpu)" time="9.118" tests="8" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="450" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="keep_mask, top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="log-probs/runs" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="log-probs/output" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="log-probs/memory" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="log-probs/input-unchanged" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="log-probs/finite" />
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="log-probs/value">
      <skipped message="known finding: sglang-log-of-a-probability" />
    </testcase>
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="log-probs/gradient">
      <skipped message="no right result carried a gradient" />
    </testcase>
    <testcase classname="sglang (sglang 1.0.1, cpu)" name="log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs sglang-0.5" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="sglang-0.5" name="log-probs">
      <skipped message="sglang 1.0.1 is installed, and the adapter supports ==0.5.12.*" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs sglang-deterministic (sglang 1.0.1, cpu)" time="5.642" tests="8" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="450" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="keep_mask, top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="sglang-deterministic (sglang 1.0.1, cpu)" name="log-probs/runs" />
    <testcase classname="sglang-deterministic (sglang 1.0.1, cpu)" name="log-probs/output" />
    <testcase classname="sglang-deterministic (sglang 1.0.1, cpu)" name="log-probs/memory" />
    <testcase classname="sglang-deterministic (sglang 1.0.1, cpu)" name="log-probs/input-unchanged" />
    <testcase classname="sglang-deterministic (sglang 1.0.1, cpu)" name="log-probs/finite" />
    <testcase classname="sglang-deterministic (sglang 1.0.1, cpu)" name="log-probs/value" />
    <testcase classname="sglang-deterministic (sglang 1.0.1, cpu)" name="log-probs/gradient">
      <skipped message="no right result carried a gradient" />
    </testcase>
    <testcase classname="sglang-deterministic (sglang 1.0.1, cpu)" name="log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs sglang-on-policy (sglang 1.0.1, cpu)" time="7.166" tests="8" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="450" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="keep_mask, top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="sglang-on-policy (sglang 1.0.1, cpu)" name="log-probs/runs" />
    <testcase classname="sglang-on-policy (sglang 1.0.1, cpu)" name="log-probs/output" />
    <testcase classname="sglang-on-policy (sglang 1.0.1, cpu)" name="log-probs/memory" />
    <testcase classname="sglang-on-policy (sglang 1.0.1, cpu)" name="log-probs/input-unchanged" />
    <testcase classname="sglang-on-policy (sglang 1.0.1, cpu)" name="log-probs/finite" />
    <testcase classname="sglang-on-policy (sglang 1.0.1, cpu)" name="log-probs/value" />
    <testcase classname="sglang-on-policy (sglang 1.0.1, cpu)" name="log-probs/gradient">
      <skipped message="no right result carried a gradient" />
    </testcase>
    <testcase classname="sglang-on-policy (sglang 1.0.1, cpu)" name="log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs sglang-prompt (sglang 1.0.1, cpu)" time="5.948" tests="8" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="443" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="temperature, keep_mask, top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="sglang-prompt (sglang 1.0.1, cpu)" name="log-probs/runs" />
    <testcase classname="sglang-prompt (sglang 1.0.1, cpu)" name="log-probs/output" />
    <testcase classname="sglang-prompt (sglang 1.0.1, cpu)" name="log-probs/memory" />
    <testcase classname="sglang-prompt (sglang 1.0.1, cpu)" name="log-probs/input-unchanged" />
    <testcase classname="sglang-prompt (sglang 1.0.1, cpu)" name="log-probs/finite" />
    <testcase classname="sglang-prompt (sglang 1.0.1, cpu)" name="log-probs/value" />
    <testcase classname="sglang-prompt (sglang 1.0.1, cpu)" name="log-probs/gradient">
      <skipped message="no right result carried a gradient" />
    </testcase>
    <testcase classname="sglang-prompt (sglang 1.0.1, cpu)" name="log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs trl (trl 1.20.0, cpu)" time="21.897" tests="8" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="449" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="keep_mask, top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="trl (trl 1.20.0, cpu)" name="log-probs/runs" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="log-probs/output" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="log-probs/memory" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="log-probs/input-unchanged" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="log-probs/finite">
      <skipped message="known finding: trl-log-probs-half-precision" />
    </testcase>
    <testcase classname="trl (trl 1.20.0, cpu)" name="log-probs/value">
      <skipped message="known finding: trl-log-probs-half-precision" />
    </testcase>
    <testcase classname="trl (trl 1.20.0, cpu)" name="log-probs/gradient">
      <skipped message="known finding: trl-log-probs-half-precision" />
    </testcase>
    <testcase classname="trl (trl 1.20.0, cpu)" name="log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs trl-triton (trl 1.20.0, triton-interpreter)" time="31.764" tests="8" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="99" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="keep_mask, top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="log-probs/runs" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="log-probs/output" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="log-probs/memory" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="log-probs/input-unchanged" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="log-probs/finite">
      <skipped message="known finding: trl-kernel-masked-block" />
    </testcase>
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="log-probs/value" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="log-probs/gradient" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs verl (verl 0.9.1, cpu)" time="19.160" tests="8" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="450" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=argmax, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="keep_mask, top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="verl (verl 0.9.1, cpu)" name="log-probs/runs" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="log-probs/output" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="log-probs/memory" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="log-probs/input-unchanged" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="log-probs/finite">
      <skipped message="known finding: verl-log-probs-half-precision" />
    </testcase>
    <testcase classname="verl (verl 0.9.1, cpu)" name="log-probs/value">
      <skipped message="known finding: verl-log-probs-half-precision" />
    </testcase>
    <testcase classname="verl (verl 0.9.1, cpu)" name="log-probs/gradient">
      <skipped message="known finding: verl-log-probs-half-precision" />
    </testcase>
    <testcase classname="verl (verl 0.9.1, cpu)" name="log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs verl-flash-attn" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="verl-flash-attn" name="log-probs">
      <skipped message="flash-attn is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs vllm (vllm 0.35.0, triton-interpreter)" time="30.273" tests="8" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="81" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="log-probs/runs" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="log-probs/output" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="log-probs/memory" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="log-probs/input-unchanged" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="log-probs/finite" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="log-probs/value" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="log-probs/gradient">
      <skipped message="no right result carried a gradient" />
    </testcase>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="entropy fast (maskcheck 0.2.0, cpu)" time="16.502" tests="8" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="458" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="entropy/runs" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="entropy/output" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="entropy/memory" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="entropy/input-unchanged" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="entropy/finite" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="entropy/value" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="entropy/gradient" />
    <testcase classname="fast (maskcheck 0.2.0, cpu)" name="entropy/invariant" />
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
  <testsuite name="entropy openrlhf (openrlhf 0.11.2, cpu)" time="9.458" tests="8" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="443" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled" />
      <property name="not tested" value="temperature, keep_mask (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="entropy/runs" />
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="entropy/output" />
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="entropy/memory" />
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="entropy/input-unchanged" />
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="entropy/finite">
      <skipped message="known finding: openrlhf-entropy-nan" />
    </testcase>
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="entropy/value" />
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="entropy/gradient" />
    <testcase classname="openrlhf (openrlhf 0.11.2, cpu)" name="entropy/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="entropy trl (trl 1.20.0, cpu)" time="12.421" tests="8" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="448" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled" />
      <property name="not tested" value="keep_mask (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="trl (trl 1.20.0, cpu)" name="entropy/runs" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="entropy/output" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="entropy/memory" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="entropy/input-unchanged" />
    <testcase classname="trl (trl 1.20.0, cpu)" name="entropy/finite">
      <skipped message="known finding: trl-entropy-nan, trl-entropy-half-precision" />
    </testcase>
    <testcase classname="trl (trl 1.20.0, cpu)" name="entropy/value">
      <skipped message="known finding: trl-entropy-nan, trl-entropy-half-precision" />
    </testcase>
    <testcase classname="trl (trl 1.20.0, cpu)" name="entropy/gradient">
      <skipped message="known finding: trl-entropy-nan, trl-entropy-half-precision" />
    </testcase>
    <testcase classname="trl (trl 1.20.0, cpu)" name="entropy/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="entropy trl-triton (trl 1.20.0, triton-interpreter)" time="15.594" tests="8" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="98" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled" />
      <property name="not tested" value="keep_mask (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="entropy/runs" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="entropy/output" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="entropy/memory" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="entropy/input-unchanged" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="entropy/finite">
      <skipped message="known finding: trl-entropy-nan" />
    </testcase>
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="entropy/value" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="entropy/gradient" />
    <testcase classname="trl-triton (trl 1.20.0, triton-interpreter)" name="entropy/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="entropy verl (verl 0.9.1, cpu)" time="8.657" tests="8" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="449" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=argmax" />
      <property name="not tested" value="keep_mask (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="verl (verl 0.9.1, cpu)" name="entropy/runs" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="entropy/output" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="entropy/memory" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="entropy/input-unchanged" />
    <testcase classname="verl (verl 0.9.1, cpu)" name="entropy/finite">
      <skipped message="known finding: verl-entropy-nan, verl-entropy-half-precision" />
    </testcase>
    <testcase classname="verl (verl 0.9.1, cpu)" name="entropy/value">
      <skipped message="known finding: verl-entropy-nan, verl-entropy-half-precision" />
    </testcase>
    <testcase classname="verl (verl 0.9.1, cpu)" name="entropy/gradient">
      <skipped message="known finding: verl-entropy-nan, verl-entropy-half-precision" />
    </testcase>
    <testcase classname="verl (verl 0.9.1, cpu)" name="entropy/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="entropy verl-chunked (verl 0.9.1, cpu)" time="9.525" tests="8" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="449" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=argmax" />
      <property name="not tested" value="keep_mask (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="verl-chunked (verl 0.9.1, cpu)" name="entropy/runs" />
    <testcase classname="verl-chunked (verl 0.9.1, cpu)" name="entropy/output" />
    <testcase classname="verl-chunked (verl 0.9.1, cpu)" name="entropy/memory" />
    <testcase classname="verl-chunked (verl 0.9.1, cpu)" name="entropy/input-unchanged" />
    <testcase classname="verl-chunked (verl 0.9.1, cpu)" name="entropy/finite">
      <skipped message="known finding: verl-entropy-nan, verl-entropy-half-precision" />
    </testcase>
    <testcase classname="verl-chunked (verl 0.9.1, cpu)" name="entropy/value">
      <skipped message="known finding: verl-entropy-nan, verl-entropy-half-precision" />
    </testcase>
    <testcase classname="verl-chunked (verl 0.9.1, cpu)" name="entropy/gradient">
      <skipped message="known finding: verl-entropy-nan, verl-entropy-half-precision" />
    </testcase>
    <testcase classname="verl-chunked (verl 0.9.1, cpu)" name="entropy/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-log-probs fast (maskcheck 0.2.0, gloo, 3 ranks)" time="22.314" tests="10" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="148" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-log-probs/runs" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-log-probs/output" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-log-probs/memory" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-log-probs/input-unchanged" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-log-probs/collectives" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-log-probs/nccl-safe" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-log-probs/finite" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-log-probs/value" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-log-probs/gradient" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-log-probs/invariant" />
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
  <testsuite name="sharded-log-probs megatron (megatron-core 0.16.1, gloo, 3 ranks)" time="37.780" tests="10" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="239" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="real_vocab_size, temperature, keep_mask, top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="megatron (megatron-core 0.16.1, gloo, 3 ranks)" name="sharded-log-probs/runs" />
    <testcase classname="megatron (megatron-core 0.16.1, gloo, 3 ranks)" name="sharded-log-probs/output" />
    <testcase classname="megatron (megatron-core 0.16.1, gloo, 3 ranks)" name="sharded-log-probs/memory" />
    <testcase classname="megatron (megatron-core 0.16.1, gloo, 3 ranks)" name="sharded-log-probs/input-unchanged" />
    <testcase classname="megatron (megatron-core 0.16.1, gloo, 3 ranks)" name="sharded-log-probs/collectives" />
    <testcase classname="megatron (megatron-core 0.16.1, gloo, 3 ranks)" name="sharded-log-probs/nccl-safe" />
    <testcase classname="megatron (megatron-core 0.16.1, gloo, 3 ranks)" name="sharded-log-probs/finite" />
    <testcase classname="megatron (megatron-core 0.16.1, gloo, 3 ranks)" name="sharded-log-probs/value" />
    <testcase classname="megatron (megatron-core 0.16.1, gloo, 3 ranks)" name="sharded-log-probs/gradient" />
    <testcase classname="megatron (megatron-core 0.16.1, gloo, 3 ranks)" name="sharded-log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-entropy fast (maskcheck 0.2.0, gloo, 3 ranks)" time="27.415" tests="10" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="151" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-entropy/runs" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-entropy/output" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-entropy/memory" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-entropy/input-unchanged" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-entropy/collectives" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-entropy/nccl-safe" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-entropy/finite" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-entropy/value" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-entropy/gradient" />
    <testcase classname="fast (maskcheck 0.2.0, gloo, 3 ranks)" name="sharded-entropy/invariant" />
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
  <testsuite name="sharded-entropy verl (verl 0.9.1, gloo, 3 ranks)" time="66.895" tests="10" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="250" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=argmax" />
      <property name="not tested" value="real_vocab_size, temperature, keep_mask (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="verl (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/runs" />
    <testcase classname="verl (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/output" />
    <testcase classname="verl (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/memory" />
    <testcase classname="verl (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/input-unchanged">
      <skipped message="no case exercised it" />
    </testcase>
    <testcase classname="verl (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/collectives" />
    <testcase classname="verl (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/nccl-safe" />
    <testcase classname="verl (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/finite">
      <skipped message="known finding: verl-sharded-entropy-nan, verl-sharded-entropy-half-precision" />
    </testcase>
    <testcase classname="verl (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/value">
      <skipped message="known finding: verl-sharded-entropy-nan, verl-sharded-entropy-half-precision" />
    </testcase>
    <testcase classname="verl (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/gradient" />
    <testcase classname="verl (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-entropy verl-chunked (verl 0.9.1, gloo, 3 ranks)" time="76.293" tests="10" failures="0" errors="0" skipped="5">
    <properties>
      <property name="cases" value="250" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=argmax" />
      <property name="not tested" value="real_vocab_size, temperature, keep_mask (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="verl-chunked (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/runs" />
    <testcase classname="verl-chunked (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/output" />
    <testcase classname="verl-chunked (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/memory" />
    <testcase classname="verl-chunked (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/input-unchanged">
      <skipped message="no case exercised it" />
    </testcase>
    <testcase classname="verl-chunked (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/collectives" />
    <testcase classname="verl-chunked (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/nccl-safe" />
    <testcase classname="verl-chunked (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/finite">
      <skipped message="known finding: verl-sharded-entropy-nan, verl-sharded-entropy-half-precision, verl-chunked-backward" />
    </testcase>
    <testcase classname="verl-chunked (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/value">
      <skipped message="known finding: verl-sharded-entropy-nan, verl-sharded-entropy-half-precision, verl-chunked-backward" />
    </testcase>
    <testcase classname="verl-chunked (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/gradient">
      <skipped message="known finding: verl-sharded-entropy-nan, verl-sharded-entropy-half-precision, verl-chunked-backward" />
    </testcase>
    <testcase classname="verl-chunked (verl 0.9.1, gloo, 3 ranks)" name="sharded-entropy/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="linear-log-probs liger (liger-kernel 0.8.7, cpu)" time="10.235" tests="12" failures="0" errors="0" skipped="5">
    <properties>
      <property name="cases" value="259" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="not tested" value="bias (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="linear-log-probs liger-cross-entropy (liger-kernel 0.8.7, triton-interpreter)" time="21.780" tests="12" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="67" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="not tested" value="temperature (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="linear-log-probs torch-unfused (torch 2.13.0+cpu, cpu)" time="2.948" tests="12" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="108" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="linear-log-probs trl (trl 1.20.0, cpu)" time="6.352" tests="12" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="256" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="linear-log-probs trl-triton (trl 1.20.0, triton-interpreter)" time="22.615" tests="12" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="64" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="linear-log-probs verl (verl 0.9.1, cpu)" time="4.391" tests="12" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="256" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="not tested" value="bias (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="linear-log-probs verl-flash-attn" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="verl-flash-attn" name="linear-log-probs">
      <skipped message="flash-attn is not installed" />
    </testcase>
  </testsuite>
  <testsuite name="linear-log-probs verl-triton" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="verl-triton" name="linear-log-probs">
      <skipped message="left to --profile nightly: each backward pass takes the interpreter over a second" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-linear-log-probs liger (liger-kernel 0.8.7, gloo, 3 ranks)" time="18.845" tests="14" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="161" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="not tested" value="real_vocab_size, bias (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 3 ranks)" name="sharded-linear-log-probs/runs" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 3 ranks)" name="sharded-linear-log-probs/output" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 3 ranks)" name="sharded-linear-log-probs/memory" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 3 ranks)" name="sharded-linear-log-probs/input-unchanged" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 3 ranks)" name="sharded-linear-log-probs/collectives" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 3 ranks)" name="sharded-linear-log-probs/nccl-safe" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 3 ranks)" name="sharded-linear-log-probs/finite" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 3 ranks)" name="sharded-linear-log-probs/value" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 3 ranks)" name="sharded-linear-log-probs/entropy" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 3 ranks)" name="sharded-linear-log-probs/backward" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 3 ranks)" name="sharded-linear-log-probs/hidden-gradient" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 3 ranks)" name="sharded-linear-log-probs/weight-gradient" />
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 3 ranks)" name="sharded-linear-log-probs/bias-gradient">
      <skipped message="the target takes no bias" />
    </testcase>
    <testcase classname="liger (liger-kernel 0.8.7, gloo, 3 ranks)" name="sharded-linear-log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-linear-log-probs verl-triton" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="verl-triton" name="sharded-linear-log-probs">
      <skipped message="left to --profile nightly: each backward pass takes the interpreter over a second" />
    </testcase>
  </testsuite>
  <testsuite name="server llama-server" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="llama-server" name="server">
      <skipped message="llama-server is not on PATH" />
    </testcase>
  </testsuite>
  <testsuite name="server llama-server-draft" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="llama-server-draft" name="server">
      <skipped message="llama-server is not on PATH" />
    </testcase>
  </testsuite>
  <testsuite name="server llama-server-ngram" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="llama-server-ngram" name="server">
      <skipped message="llama-server is not on PATH" />
    </testcase>
  </testsuite>
  <testsuite name="server llama-server-wide" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="llama-server-wide" name="server">
      <skipped message="llama-server is not on PATH" />
    </testcase>
  </testsuite>
  <testsuite name="server ollama" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="ollama" name="server">
      <skipped message="ollama is not on PATH" />
    </testcase>
  </testsuite>
  <testsuite name="server ollama-new-engine" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="ollama-new-engine" name="server">
      <skipped message="ollama is not on PATH" />
    </testcase>
  </testsuite>
  <testsuite name="server sglang-serve" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="sglang-serve" name="server">
      <skipped message="left to --profile nightly: it takes a minute to start" />
    </testcase>
  </testsuite>
  <testsuite name="server transformers-serve" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="transformers-serve" name="server">
      <skipped message="left to --profile nightly: it draws a few hundred tokens a second" />
    </testcase>
  </testsuite>
  <testsuite name="server transformers-serve-batching" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="transformers-serve-batching" name="server">
      <skipped message="left to --profile nightly: it draws a few hundred tokens a second" />
    </testcase>
  </testsuite>
  <testsuite name="server vllm-serve" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="vllm-serve" name="server">
      <skipped message="left to --profile nightly: it takes a minute to start" />
    </testcase>
  </testsuite>
  <testsuite name="server vllm-serve-draft" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="vllm-serve-draft" name="server">
      <skipped message="left to --profile nightly: it takes a minute to start" />
    </testcase>
  </testsuite>
  <testsuite name="server vllm-serve-ngram" time="0.000" tests="1" failures="0" errors="0" skipped="1">
    <testcase classname="vllm-serve-ngram" name="server">
      <skipped message="left to --profile nightly: it takes a minute to start" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs openrlhf-flash-attn (openrlhf 0.11.2, triton-interpreter)" time="20.423" tests="8" failures="0" errors="0" skipped="5">
    <properties>
      <property name="cases" value="99" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=unscaled, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="keep_mask, top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="openrlhf-flash-attn (openrlhf 0.11.2, triton-interpreter)" name="log-probs/runs" />
    <testcase classname="openrlhf-flash-attn (openrlhf 0.11.2, triton-interpreter)" name="log-probs/output" />
    <testcase classname="openrlhf-flash-attn (openrlhf 0.11.2, triton-interpreter)" name="log-probs/memory" />
    <testcase classname="openrlhf-flash-attn (openrlhf 0.11.2, triton-interpreter)" name="log-probs/input-unchanged">
      <skipped message="known finding: openrlhf-scales-in-place, openrlhf-flash-attn-masked-block, openrlhf-flash-attn-strided-tokens" />
    </testcase>
    <testcase classname="openrlhf-flash-attn (openrlhf 0.11.2, triton-interpreter)" name="log-probs/finite">
      <skipped message="known finding: openrlhf-scales-in-place, openrlhf-flash-attn-masked-block, openrlhf-flash-attn-strided-tokens" />
    </testcase>
    <testcase classname="openrlhf-flash-attn (openrlhf 0.11.2, triton-interpreter)" name="log-probs/value">
      <skipped message="known finding: openrlhf-scales-in-place, openrlhf-flash-attn-masked-block, openrlhf-flash-attn-strided-tokens" />
    </testcase>
    <testcase classname="openrlhf-flash-attn (openrlhf 0.11.2, triton-interpreter)" name="log-probs/gradient">
      <skipped message="known finding: openrlhf-scales-in-place, openrlhf-flash-attn-masked-block, openrlhf-flash-attn-strided-tokens" />
    </testcase>
    <testcase classname="openrlhf-flash-attn (openrlhf 0.11.2, triton-interpreter)" name="log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="log-probs verl-flash-attn (verl 0.9.1, triton-interpreter)" time="22.960" tests="8" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="99" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="greedy=argmax, sampled-token=filtered or kept (inferred)" />
      <property name="not tested" value="keep_mask, top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="log-probs/runs" />
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="log-probs/output" />
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="log-probs/memory" />
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="log-probs/input-unchanged" />
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="log-probs/finite">
      <skipped message="known finding: verl-flash-attn-masked-block, verl-log-probs-half-precision, verl-flash-attn-strided-tokens" />
    </testcase>
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="log-probs/value">
      <skipped message="known finding: verl-flash-attn-masked-block, verl-log-probs-half-precision, verl-flash-attn-strided-tokens" />
    </testcase>
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="log-probs/gradient">
      <skipped message="known finding: verl-flash-attn-masked-block, verl-log-probs-half-precision, verl-flash-attn-strided-tokens" />
    </testcase>
    <testcase classname="verl-flash-attn (verl 0.9.1, triton-interpreter)" name="log-probs/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="linear-log-probs verl-flash-attn (verl 0.9.1, triton-interpreter)" time="13.361" tests="12" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="64" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="not tested" value="bias (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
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
  <testsuite name="batch-sampler vllm-input-batch (vllm 0.29.0, cpu)" time="24.041" tests="13" failures="0" errors="0" skipped="6">
    <properties>
      <property name="cases" value="211" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="prompt=counted, penalties=repetition-first, bias=first, bad-words=output, temperature=first, filters=min-p-first, logprobs=raw" />
      <property name="not tested" value="tokens, device (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm-input-batch (vllm 0.29.0, cpu)" name="batch-sampler/runs" />
    <testcase classname="vllm-input-batch (vllm 0.29.0, cpu)" name="batch-sampler/output" />
    <testcase classname="vllm-input-batch (vllm 0.29.0, cpu)" name="batch-sampler/allowed-ids">
      <skipped message="known finding: vllm-swap-loses-allowed-ids, vllm-condense-leaves-allowed-ids, vllm-asked-ids-replace-top-logprobs" />
    </testcase>
    <testcase classname="vllm-input-batch (vllm 0.29.0, cpu)" name="batch-sampler/bad-words" />
    <testcase classname="vllm-input-batch (vllm 0.29.0, cpu)" name="batch-sampler/min-tokens" />
    <testcase classname="vllm-input-batch (vllm 0.29.0, cpu)" name="batch-sampler/grammar">
      <skipped message="no case exercised it; it needs a factory that takes tokens" />
    </testcase>
    <testcase classname="vllm-input-batch (vllm 0.29.0, cpu)" name="batch-sampler/greedy">
      <skipped message="known finding: vllm-swap-loses-allowed-ids, vllm-condense-leaves-allowed-ids, vllm-asked-ids-replace-top-logprobs" />
    </testcase>
    <testcase classname="vllm-input-batch (vllm 0.29.0, cpu)" name="batch-sampler/support">
      <skipped message="known finding: vllm-swap-loses-allowed-ids, vllm-condense-leaves-allowed-ids, vllm-asked-ids-replace-top-logprobs" />
    </testcase>
    <testcase classname="vllm-input-batch (vllm 0.29.0, cpu)" name="batch-sampler/frequencies" />
    <testcase classname="vllm-input-batch (vllm 0.29.0, cpu)" name="batch-sampler/seeded">
      <skipped message="known finding: vllm-swap-loses-allowed-ids, vllm-condense-leaves-allowed-ids, vllm-asked-ids-replace-top-logprobs" />
    </testcase>
    <testcase classname="vllm-input-batch (vllm 0.29.0, cpu)" name="batch-sampler/preemption" />
    <testcase classname="vllm-input-batch (vllm 0.29.0, cpu)" name="batch-sampler/independent" />
    <testcase classname="vllm-input-batch (vllm 0.29.0, cpu)" name="batch-sampler/logprobs">
      <skipped message="known finding: vllm-swap-loses-allowed-ids, vllm-condense-leaves-allowed-ids, vllm-asked-ids-replace-top-logprobs" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask vllm-min-p (vllm 0.29.0, triton-interpreter)" time="11.352" tests="15" failures="0" errors="0" skipped="6">
    <properties>
      <property name="cases" value="64" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=split, top-p-ties=split, greedy=filtered, temperature=first" />
      <property name="not tested" value="temperature, top_k, top_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/runs" />
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/output" />
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/memory" />
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/input-unchanged" />
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/neg-inf" />
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/non-empty" />
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/ranking" />
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/off" />
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/greedy">
      <skipped message="the target takes no temperature" />
    </testcase>
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/top-k">
      <skipped message="the target takes no top_k" />
    </testcase>
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/top-p">
      <skipped message="the target takes no top_p" />
    </testcase>
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/min-p" />
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/combined">
      <skipped message="no case exercised it" />
    </testcase>
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/top-p-one">
      <skipped message="the target takes no top_p" />
    </testcase>
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask vllm-triton (vllm 0.29.0, triton-interpreter)" time="60.018" tests="15" failures="0" errors="0" skipped="8">
    <properties>
      <property name="cases" value="98" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=split, top-p-ties=split, greedy=filtered, temperature=first" />
      <property name="not tested" value="temperature, min_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm-triton (vllm 0.29.0, triton-interpreter)" name="keep-mask/runs" />
    <testcase classname="vllm-triton (vllm 0.29.0, triton-interpreter)" name="keep-mask/output" />
    <testcase classname="vllm-triton (vllm 0.29.0, triton-interpreter)" name="keep-mask/memory" />
    <testcase classname="vllm-triton (vllm 0.29.0, triton-interpreter)" name="keep-mask/input-unchanged" />
    <testcase classname="vllm-triton (vllm 0.29.0, triton-interpreter)" name="keep-mask/neg-inf" />
    <testcase classname="vllm-triton (vllm 0.29.0, triton-interpreter)" name="keep-mask/non-empty">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-top-p-exp-range, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-top-p-unresolved" />
    </testcase>
    <testcase classname="vllm-triton (vllm 0.29.0, triton-interpreter)" name="keep-mask/ranking" />
    <testcase classname="vllm-triton (vllm 0.29.0, triton-interpreter)" name="keep-mask/off" />
    <testcase classname="vllm-triton (vllm 0.29.0, triton-interpreter)" name="keep-mask/greedy">
      <skipped message="the target takes no temperature" />
    </testcase>
    <testcase classname="vllm-triton (vllm 0.29.0, triton-interpreter)" name="keep-mask/top-k">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-top-p-exp-range, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-top-p-unresolved" />
    </testcase>
    <testcase classname="vllm-triton (vllm 0.29.0, triton-interpreter)" name="keep-mask/top-p">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-top-p-exp-range, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-top-p-unresolved" />
    </testcase>
    <testcase classname="vllm-triton (vllm 0.29.0, triton-interpreter)" name="keep-mask/min-p">
      <skipped message="the target takes no min_p" />
    </testcase>
    <testcase classname="vllm-triton (vllm 0.29.0, triton-interpreter)" name="keep-mask/combined">
      <skipped message="known finding: vllm-top-p-keeps-none, vllm-top-p-exp-range, vllm-flat-row-keeps-all, vllm-near-tie-keeps-all, vllm-top-k-drops-lowest, vllm-top-p-drops-lowest, vllm-top-p-keeps-ties, vllm-top-p-unresolved" />
    </testcase>
    <testcase classname="vllm-triton (vllm 0.29.0, triton-interpreter)" name="keep-mask/top-p-one">
      <skipped message="strict; name it with --property" />
    </testcase>
    <testcase classname="vllm-triton (vllm 0.29.0, triton-interpreter)" name="keep-mask/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply vllm (vllm 0.29.0, triton-interpreter)" time="25.702" tests="8" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="267" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="not tested" value="vocab_size (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm (vllm 0.29.0, triton-interpreter)" name="bitmask-apply/runs" />
    <testcase classname="vllm (vllm 0.29.0, triton-interpreter)" name="bitmask-apply/output" />
    <testcase classname="vllm (vllm 0.29.0, triton-interpreter)" name="bitmask-apply/memory">
      <skipped message="known finding: vllm-bitmask-offset-in-32-bits" />
    </testcase>
    <testcase classname="vllm (vllm 0.29.0, triton-interpreter)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="vllm (vllm 0.29.0, triton-interpreter)" name="bitmask-apply/forbidden">
      <skipped message="known finding: vllm-bitmask-offset-in-32-bits" />
    </testcase>
    <testcase classname="vllm (vllm 0.29.0, triton-interpreter)" name="bitmask-apply/allowed">
      <skipped message="known finding: vllm-bitmask-offset-in-32-bits" />
    </testcase>
    <testcase classname="vllm (vllm 0.29.0, triton-interpreter)" name="bitmask-apply/other-columns" />
    <testcase classname="vllm (vllm 0.29.0, triton-interpreter)" name="bitmask-apply/other-rows" />
  </testsuite>
  <testsuite name="determinism-config vllm (vllm 0.29.0, cpu)" time="22.764" tests="10" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="530" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="override=followed" />
      <property name="not tested" value="full_determinism (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm (vllm 0.29.0, cpu)" name="determinism-config/runs" />
    <testcase classname="vllm (vllm 0.29.0, cpu)" name="determinism-config/result" />
    <testcase classname="vllm (vllm 0.29.0, cpu)" name="determinism-config/defaults">
      <skipped message="known finding: vllm-benchmarks-when-deterministic" />
    </testcase>
    <testcase classname="vllm (vllm 0.29.0, cpu)" name="determinism-config/user-keys" />
    <testcase classname="vllm (vllm 0.29.0, cpu)" name="determinism-config/other-options" />
    <testcase classname="vllm (vllm 0.29.0, cpu)" name="determinism-config/off">
      <skipped message="the target takes no full_determinism" />
    </testcase>
    <testcase classname="vllm (vllm 0.29.0, cpu)" name="determinism-config/off-adds-nothing">
      <skipped message="the target takes no full_determinism" />
    </testcase>
    <testcase classname="vllm (vllm 0.29.0, cpu)" name="determinism-config/idempotent" />
    <testcase classname="vllm (vllm 0.29.0, cpu)" name="determinism-config/no-sharing" />
    <testcase classname="vllm (vllm 0.29.0, cpu)" name="determinism-config/starts">
      <skipped message="known finding: vllm-benchmarks-when-deterministic" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask vllm-sort (vllm 0.29.0, cpu)" time="16.428" tests="15" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="1272" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=filtered, temperature=first" />
      <property name="not tested" value="temperature, min_p (not taken)" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.2.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.7.1" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm-sort (vllm 0.29.0, cpu)" name="keep-mask/runs" />
    <testcase classname="vllm-sort (vllm 0.29.0, cpu)" name="keep-mask/output" />
    <testcase classname="vllm-sort (vllm 0.29.0, cpu)" name="keep-mask/memory" />
    <testcase classname="vllm-sort (vllm 0.29.0, cpu)" name="keep-mask/input-unchanged" />
    <testcase classname="vllm-sort (vllm 0.29.0, cpu)" name="keep-mask/neg-inf" />
    <testcase classname="vllm-sort (vllm 0.29.0, cpu)" name="keep-mask/non-empty" />
    <testcase classname="vllm-sort (vllm 0.29.0, cpu)" name="keep-mask/ranking" />
    <testcase classname="vllm-sort (vllm 0.29.0, cpu)" name="keep-mask/off" />
    <testcase classname="vllm-sort (vllm 0.29.0, cpu)" name="keep-mask/greedy">
      <skipped message="the target takes no temperature" />
    </testcase>
    <testcase classname="vllm-sort (vllm 0.29.0, cpu)" name="keep-mask/top-k" />
    <testcase classname="vllm-sort (vllm 0.29.0, cpu)" name="keep-mask/top-p" />
    <testcase classname="vllm-sort (vllm 0.29.0, cpu)" name="keep-mask/min-p">
      <skipped message="the target takes no min_p" />
    </testcase>
    <testcase classname="vllm-sort (vllm 0.29.0, cpu)" name="keep-mask/combined" />
    <testcase classname="vllm-sort (vllm 0.29.0, cpu)" name="keep-mask/top-p-one">
      <skipped message="strict; name it with --property" />
    </testcase>
    <testcase classname="vllm-sort (vllm 0.29.0, cpu)" name="keep-mask/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
</testsuites>
