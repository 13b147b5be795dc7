#include <Python.h>
#include <omp.h>

const char* square_in_place(double* value);

static PyObject* square(PyObject* module, PyObject* number) {
  double value = PyFloat_AsDouble(number);
  if (PyErr_Occurred()) {
    return NULL;
  }
  const char* error = square_in_place(&value);
  return error ? PyErr_Format(PyExc_RuntimeError, "%s", error) : PyFloat_FromDouble(value);
}

static PyObject* cpu_threads(PyObject* module, PyObject* unused) {
  return PyLong_FromLong(omp_get_max_threads());
}

static PyMethodDef methods[] = {
    {"square", square, METH_O, "Squares a number, on the GPU if there is one."},
    {"cpu_threads", cpu_threads, METH_NOARGS, "How many threads OpenMP would use."},
    {NULL},
};

static PyModuleDef definition = {PyModuleDef_HEAD_INIT, .m_name = "hip_square", .m_methods = methods};

PyMODINIT_FUNC PyInit_hip_square(void) { return PyModuleDef_Init(&definition); }
