name: OpenRLHF
tracker: https://github.com/OpenRLHF/OpenRLHF/issues
