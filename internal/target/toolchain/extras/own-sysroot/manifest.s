# program.manifest as a resource, in the layout of GNU windres, which both GNU ld and lld merge with other resources.

# A resource directory with one entry.
        .macro  directory id, offset
        .long   0, 0, 0
        .short  0, 1
        .long   \id, \offset
        .endm

        .section .rsrc, "dr"
        .balign 8
.Ltypes:
        directory 24, 0x80000000+(.Lnames-.Ltypes) # RT_MANIFEST
.Lnames:
        directory 1, 0x80000000+(.Llanguages-.Ltypes) # CREATEPROCESS_MANIFEST_RESOURCE_ID
.Llanguages:
        # Both linkers drop a manifest of language 0 if the program has another manifest.
        directory 0, .Lentry-.Ltypes
.Lentry:
        .rva    .Lstart
        .long   .Lend-.Lstart, 0, 0
.Lstart:
        .incbin "program.manifest"
.Lend:
        .balign 8
