package backend

import "regexp"

// Vulkan runs on any GPU with a Vulkan driver.
var Vulkan = &Backend{
	Name:            "vulkan",
	Title:           "Vulkan",
	Option:          "GGML_VULKAN",
	SystemLibraries: regexp.MustCompile(`^libvulkan\.so|^vulkan-1\.dll$`),
	GPU:             true,
	LoadsFiles:      true,
}
