
// Added by kiln. It keeps this compiler's objects to what the libstdc++ of GCC 12 exports.
#ifndef KILN_GCC12_H
#define KILN_GCC12_H

// std::string has gained members, so each object gets its own copy of those that it calls.
#undef _GLIBCXX_EXTERN_TEMPLATE
#define _GLIBCXX_EXTERN_TEMPLATE -1

// An older library leaves it to <iostream> to set up std::cout.
#undef _GLIBCXX_USE_INIT_PRIORITY_ATTRIBUTE

// Called when an exception leaves a noexcept function.
extern "C" void * __cxa_begin_catch(void *) throw();
extern "C" inline __attribute__((used, visibility("hidden"))) void __cxa_call_terminate(void * exception) throw() {
    __cxa_begin_catch(exception);
    std::__terminate();
}
#endif
