// Holds what the edits look for.
ignore = fdesc_problem;
#endif
}

template <typename XDataType,
InvokeParams>(bn_problem, kernel_id);
}
