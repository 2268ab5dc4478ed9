git_version = 'Unknown'
