name: Liger Kernel
tracker: https://github.com/linkedin/Liger-Kernel/issues
