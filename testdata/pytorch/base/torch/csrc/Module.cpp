#include <Python.h>
#define NPY_NO_DEPRECATED_API NPY_1_7_API_VERSION
#include <numpy/arrayobject.h>
#include <torch/torch.h>

// Only the pyconfig.h of a Python for macOS has the first, and only that of one for Linux the second.
#if defined(__APPLE__) && (!defined(HAVE_KQUEUE) || defined(HAVE_EPOLL))
#error "these are the builder's Python headers, and not the target's"
#endif

// These come from _numpyconfig.h, which NumPy generates for its platform.
static_assert(NPY_SIZEOF_LONGDOUBLE == sizeof(long double), "these are the builder's NumPy headers");
static_assert(NPY_SIZEOF_COMPLEX_LONGDOUBLE == 2 * sizeof(long double), "these are the builder's NumPy headers");

static PyObject * describe(PyObject *, PyObject *) { return PyUnicode_FromString(at::describe().c_str()); }

static PyMethodDef methods[] = { { "describe", describe, METH_NOARGS, nullptr }, {} };
static PyModuleDef definition = { PyModuleDef_HEAD_INIT, "torch._C", nullptr, -1, methods };

extern "C" PyObject * initModule() { return PyModule_Create(&definition); }
