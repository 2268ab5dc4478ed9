from . import by_cpp, by_cython


def report():
    try:
        by_cpp.square(-1)
    except ValueError as error:
        print(by_cython.square(3), by_cpp.square(4), error)
