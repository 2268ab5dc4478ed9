cdef extern from "../../square.h":
    float compute_square(float number)


def square(float number):
    return compute_square(number)
