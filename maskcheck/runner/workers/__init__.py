"""Where a target runs: in the caller's process, in workers, or on the ranks of a process group."""
