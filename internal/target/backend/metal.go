package backend

import "regexp"

// Metal runs on Apple GPUs.
var Metal = &Backend{
	Name:            "metal",
	Title:           "Metal",
	Option:          "GGML_METAL",
	SystemLibraries: regexp.MustCompile(`^/System/Library/Frameworks/Metal`),
	GPU:             true,
	NeedsSDK:        true,
	LoadsFiles:      true,
}
