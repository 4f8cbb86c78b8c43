name: verl
tracker: https://github.com/verl-project/verl/issues
