extern "C" {
#import <Metal/Metal.h>
}
#include <string>

// Like the engine's assertions, it names its own file.
std::string sd_metal_start() { return MTLCreateSystemDefaultDevice() ? "" : __FILE__; }
