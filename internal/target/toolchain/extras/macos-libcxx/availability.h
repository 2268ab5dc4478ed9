
// Added by kiln. This libc++ is older than the first macOS that has std::to_chars for floating point.
#if !defined(_LIBCPP_HAS_NO_VENDOR_AVAILABILITY_ANNOTATIONS)
#  undef _LIBCPP_AVAILABILITY_TO_CHARS_FLOATING_POINT
#  define _LIBCPP_AVAILABILITY_TO_CHARS_FLOATING_POINT __attribute__((availability(macos, strict, introduced = 13.3)))
#endif
