<?xml version="1.0" encoding="utf-8"?>
<testsuites name="maskcheck" tests="343" failures="0" errors="0" skipped="78">
  <testsuite name="keep-mask fast (maskcheck 0.1.0, cpu)" time="11.448" tests="15" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="1231" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=unfiltered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
  <testsuite name="keep-mask fast-triton (maskcheck 0.1.0, triton-interpreter)" time="17.184" tests="15" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="91" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=unfiltered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
  <testsuite name="keep-mask sglang (sglang 1.0.1, cpu)" time="9.278" tests="15" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="1231" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=joint, top-k-ties=split, top-p-ties=split, greedy=argmax" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
  <testsuite name="keep-mask transformers (transformers 5.27.1, cpu)" time="10.083" tests="15" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="1226" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=argmax" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
      <skipped message="no answer put it to the test" />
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
  <testsuite name="keep-mask vllm (vllm 0.35.0, triton-interpreter)" time="63.827" tests="15" failures="0" errors="0" skipped="7">
    <properties>
      <property name="cases" value="91" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=min-p-first, top-k-ties=split, top-p-ties=split, greedy=filtered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
  <testsuite name="keep-mask vllm-min-p (vllm 0.35.0, triton-interpreter)" time="6.838" tests="15" failures="0" errors="0" skipped="6">
    <properties>
      <property name="cases" value="241" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=split, top-p-ties=split, greedy=filtered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
      <skipped message="no answer put it to the test" />
    </testcase>
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-p-one">
      <skipped message="the target takes no top_p" />
    </testcase>
    <testcase classname="vllm-min-p (vllm 0.35.0, triton-interpreter)" name="keep-mask/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask vllm-sort (vllm 0.35.0, cpu)" time="14.070" tests="15" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="1225" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=filtered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
  <testsuite name="keep-mask vllm-triton (vllm 0.35.0, triton-interpreter)" time="75.869" tests="15" failures="0" errors="0" skipped="8">
    <properties>
      <property name="cases" value="205" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=split, top-p-ties=split, greedy=filtered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
  <testsuite name="keep-mask vllm-triton-split (vllm 0.35.0, triton-interpreter)" time="56.694" tests="15" failures="0" errors="0" skipped="7">
    <properties>
      <property name="cases" value="48" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=split, top-p-ties=split, greedy=filtered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
      <skipped message="known finding: vllm-split-keeps-lowest-tie, vllm-top-p-unresolved" />
    </testcase>
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/min-p">
      <skipped message="the target takes no min_p" />
    </testcase>
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/combined">
      <skipped message="no answer put it to the test" />
    </testcase>
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/top-p-one">
      <skipped message="strict; name it with --property" />
    </testcase>
    <testcase classname="vllm-triton-split (vllm 0.35.0, triton-interpreter)" name="keep-mask/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="sharded-keep-mask fast (maskcheck 0.1.0, gloo, 2 ranks)" time="8.962" tests="20" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="614" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=unfiltered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/runs" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/output" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/memory" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/input-unchanged" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/collectives" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/nccl-safe" />
    <testcase classname="fast (maskcheck 0.1.0, gloo, 2 ranks)" name="sharded-keep-mask/refuses" />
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
  <testsuite name="bitmask-valid fast (maskcheck 0.1.0, cpu)" time="2.697" tests="6" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="804" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-valid/runs" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-valid/output" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-valid/memory" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-valid/input-unchanged" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-valid/live-row" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-valid/dead-row" />
  </testsuite>
  <testsuite name="bitmask-valid fast-triton (maskcheck 0.1.0, triton-interpreter)" time="3.741" tests="6" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="244" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-valid/runs" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-valid/output" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-valid/memory" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-valid/input-unchanged" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-valid/live-row" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-valid/dead-row" />
  </testsuite>
  <testsuite name="bitmask-apply fast (maskcheck 0.1.0, cpu)" time="5.512" tests="7" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="808" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-apply/runs" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-apply/memory" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-apply/forbidden" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-apply/allowed" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-apply/other-columns" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="bitmask-apply/other-rows" />
  </testsuite>
  <testsuite name="bitmask-apply fast-triton (maskcheck 0.1.0, triton-interpreter)" time="4.659" tests="7" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="248" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-apply/runs" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-apply/memory" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-apply/forbidden" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-apply/allowed" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-apply/other-columns" />
    <testcase classname="fast-triton (maskcheck 0.1.0, triton-interpreter)" name="bitmask-apply/other-rows" />
  </testsuite>
  <testsuite name="bitmask-apply llguidance (llguidance 1.9.1, cpu)" time="9.065" tests="7" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="805" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=masked" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="bitmask-apply/runs" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="bitmask-apply/memory" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="bitmask-apply/forbidden" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="bitmask-apply/allowed" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="bitmask-apply/other-columns" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="bitmask-apply/other-rows">
      <skipped message="the target takes no indices" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply llguidance-numpy (llguidance 1.9.1, cpu)" time="6.218" tests="7" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="805" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=masked" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="llguidance-numpy (llguidance 1.9.1, cpu)" name="bitmask-apply/runs" />
    <testcase classname="llguidance-numpy (llguidance 1.9.1, cpu)" name="bitmask-apply/memory" />
    <testcase classname="llguidance-numpy (llguidance 1.9.1, cpu)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="llguidance-numpy (llguidance 1.9.1, cpu)" name="bitmask-apply/forbidden" />
    <testcase classname="llguidance-numpy (llguidance 1.9.1, cpu)" name="bitmask-apply/allowed" />
    <testcase classname="llguidance-numpy (llguidance 1.9.1, cpu)" name="bitmask-apply/other-columns" />
    <testcase classname="llguidance-numpy (llguidance 1.9.1, cpu)" name="bitmask-apply/other-rows">
      <skipped message="the target takes no indices" />
    </testcase>
  </testsuite>
  <testsuite name="bitmask-apply sglang (sglang 1.0.1, triton-interpreter)" time="12.293" tests="7" failures="0" errors="0" skipped="5">
    <properties>
      <property name="cases" value="247" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="sglang (sglang 1.0.1, triton-interpreter)" name="bitmask-apply/runs" />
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
  <testsuite name="bitmask-apply vllm (vllm 0.35.0, triton-interpreter)" time="9.057" tests="7" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="247" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="bitmask-apply/runs" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="bitmask-apply/memory" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="bitmask-apply/forbidden" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="bitmask-apply/allowed" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="bitmask-apply/other-columns" />
    <testcase classname="vllm (vllm 0.35.0, triton-interpreter)" name="bitmask-apply/other-rows" />
  </testsuite>
  <testsuite name="bitmask-apply xgrammar (xgrammar 0.2.9, cpu)" time="6.617" tests="7" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="808" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="bitmask-apply/runs" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="bitmask-apply/memory">
      <skipped message="known finding: xgrammar-apply-out-of-bounds" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="bitmask-apply/forbidden" />
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="bitmask-apply/allowed">
      <skipped message="known finding: xgrammar-apply-out-of-bounds" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="bitmask-apply/other-columns">
      <skipped message="known finding: xgrammar-apply-out-of-bounds" />
    </testcase>
    <testcase classname="xgrammar (xgrammar 0.2.9, cpu)" name="bitmask-apply/other-rows" />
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
  <testsuite name="bitmask-apply xgrammar-torch (xgrammar 0.2.9, cpu)" time="6.637" tests="7" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="808" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="xgrammar-torch (xgrammar 0.2.9, cpu)" name="bitmask-apply/runs" />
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
  <testsuite name="grammar-matcher llguidance (llguidance 1.9.1, cpu)" time="8.445" tests="7" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="503" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="unfinishable=allowed, forced-text=exact, lexing=greedy, stop-spelling=ignored, dead-end=stop-only" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="grammar-matcher/runs">
      <skipped message="known finding: llguidance-nested-repetition, llguidance-stale-mask" />
    </testcase>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="grammar-matcher/mask">
      <skipped message="known finding: llguidance-nested-repetition, llguidance-stale-mask" />
    </testcase>
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="grammar-matcher/stop" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="grammar-matcher/accept" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="grammar-matcher/reject" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="grammar-matcher/rollback" />
    <testcase classname="llguidance (llguidance 1.9.1, cpu)" name="grammar-matcher/buffer" />
  </testsuite>
  <testsuite name="grammar-matcher xgrammar (xgrammar 0.2.9, cpu)" time="15.756" tests="7" failures="0" errors="0" skipped="2">
    <properties>
      <property name="cases" value="503" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="unfinishable=allowed, forced-text=exact, lexing=exact, stop-spelling=completes, dead-end=empty" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
  <testsuite name="guided-decoder fast (maskcheck 0.1.0, cpu)" time="9.025" tests="11" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="411" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
  <testsuite name="guided-decoder fast-llguidance (maskcheck 0.1.0, cpu)" time="10.631" tests="11" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="411" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
  <testsuite name="determinism-config fast (maskcheck 0.1.0, cpu)" time="4.719" tests="9" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="507" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="override=ignored" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/runs" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/result" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/defaults" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/user-keys" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/other-options" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/off" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/idempotent" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/no-sharing" />
    <testcase classname="fast (maskcheck 0.1.0, cpu)" name="determinism-config/starts" />
  </testsuite>
  <testsuite name="determinism-config vllm (vllm 0.35.0, cpu)" time="9.359" tests="9" failures="0" errors="0" skipped="1">
    <properties>
      <property name="cases" value="506" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="override=followed" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
    <testcase classname="vllm (vllm 0.35.0, cpu)" name="determinism-config/idempotent" />
    <testcase classname="vllm (vllm 0.35.0, cpu)" name="determinism-config/no-sharing" />
    <testcase classname="vllm (vllm 0.35.0, cpu)" name="determinism-config/starts" />
  </testsuite>
  <testsuite name="keep-mask vllm-min-p (vllm 0.29.0, triton-interpreter)" time="6.691" tests="15" failures="0" errors="0" skipped="6">
    <properties>
      <property name="cases" value="51" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=split, top-p-ties=split, greedy=filtered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
      <skipped message="no answer put it to the test" />
    </testcase>
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/top-p-one">
      <skipped message="the target takes no top_p" />
    </testcase>
    <testcase classname="vllm-min-p (vllm 0.29.0, triton-interpreter)" name="keep-mask/invariant">
      <skipped message="strict; name it with --property" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask vllm-triton (vllm 0.29.0, triton-interpreter)" time="46.917" tests="15" failures="0" errors="0" skipped="8">
    <properties>
      <property name="cases" value="75" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=split, top-p-ties=split, greedy=filtered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
  <testsuite name="bitmask-apply vllm (vllm 0.29.0, triton-interpreter)" time="11.447" tests="7" failures="0" errors="0" skipped="0">
    <properties>
      <property name="cases" value="247" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="uncovered=kept" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
      <property name="hypothesis" value="6.177.3" />
    </properties>
    <testcase classname="vllm (vllm 0.29.0, triton-interpreter)" name="bitmask-apply/runs" />
    <testcase classname="vllm (vllm 0.29.0, triton-interpreter)" name="bitmask-apply/memory" />
    <testcase classname="vllm (vllm 0.29.0, triton-interpreter)" name="bitmask-apply/bitmask-unchanged" />
    <testcase classname="vllm (vllm 0.29.0, triton-interpreter)" name="bitmask-apply/forbidden" />
    <testcase classname="vllm (vllm 0.29.0, triton-interpreter)" name="bitmask-apply/allowed" />
    <testcase classname="vllm (vllm 0.29.0, triton-interpreter)" name="bitmask-apply/other-columns" />
    <testcase classname="vllm (vllm 0.29.0, triton-interpreter)" name="bitmask-apply/other-rows" />
  </testsuite>
  <testsuite name="determinism-config vllm (vllm 0.29.0, cpu)" time="9.626" tests="9" failures="0" errors="0" skipped="3">
    <properties>
      <property name="cases" value="506" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="override=followed" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
    <testcase classname="vllm (vllm 0.29.0, cpu)" name="determinism-config/idempotent" />
    <testcase classname="vllm (vllm 0.29.0, cpu)" name="determinism-config/no-sharing" />
    <testcase classname="vllm (vllm 0.29.0, cpu)" name="determinism-config/starts">
      <skipped message="known finding: vllm-benchmarks-when-deterministic" />
    </testcase>
  </testsuite>
  <testsuite name="keep-mask vllm-sort (vllm 0.29.0, cpu)" time="18.087" tests="15" failures="0" errors="0" skipped="4">
    <properties>
      <property name="cases" value="1225" />
      <property name="search" value="quick profile, seed 0" />
      <property name="conventions" value="order=sequential, top-k-ties=all, top-p-ties=split, greedy=filtered" />
      <property name="hardware" value="AMD EPYC, 2 cores" />
      <property name="python" value="3.11.7" />
      <property name="maskcheck" value="0.1.0" />
      <property name="torch" value="2.13.0+cpu" />
      <property name="triton" value="3.9.0" />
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
