project('square', 'c')

executable('square', 'main.c', dependencies: dependency('ggml'))
