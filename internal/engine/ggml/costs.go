package ggml

import "dagger/kiln/internal/jobs"

var costs = []jobs.Cost{}
