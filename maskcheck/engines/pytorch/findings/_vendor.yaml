name: PyTorch
tracker: https://github.com/pytorch/pytorch/issues
