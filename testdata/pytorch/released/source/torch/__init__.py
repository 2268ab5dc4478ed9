from torch.version import git_version
