# The manifest as a member of a static library. Only MinGW's startup code for programs refers to _newmode, so the linker
# takes the member for each program, and for no DLL. Zero is MinGW's own value.
        .include "manifest.s"

        .bss
        .globl  _newmode
        .balign 4
_newmode:
        .long   0
