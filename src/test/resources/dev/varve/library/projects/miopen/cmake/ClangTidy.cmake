execute_process(COMMAND clang-tidy COMMAND_ERROR_IS_FATAL ANY)
