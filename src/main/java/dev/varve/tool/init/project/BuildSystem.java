package dev.varve.tool.init.project;

import java.util.List;
import java.util.Optional;

/** How a project is built. */
public sealed interface BuildSystem {
  /** The file that the build starts from. */
  String file();

  /** Whether its build files lead to HIP, with the settings that were found. */
  boolean usesHip();

  /** The C++ compiler that a project needs. */
  enum Compiler {
    /** HIP files have a compiler of their own. */
    GCC,
    /** They have, but C++ files get HIP's flags too. */
    CLANG,
    /** HIP files are C++ files. */
    HIPCC
  }

  /**
   * A CMake project.
   *
   * @param source the folder of the top CMakeLists.txt
   * @param oldPolicies whether it asks for a CMake so old that CMake 4 refuses it
   */
  record CMakeBuild(
      String source,
      boolean usesHip,
      Compiler compiler,
      List<Setting> options,
      boolean installs,
      boolean oldPolicies)
      implements BuildSystem {
    @Override
    public String file() {
      return source.equals(".") ? "CMakeLists.txt" : source + "/CMakeLists.txt";
    }
  }

  /**
   * A Python package.
   *
   * @param requirements for building and for running
   * @param cmake the CMake build that it runs, if any
   */
  record PythonBuild(
      String file, boolean usesHip, List<String> requirements, Optional<CMakeBuild> cmake)
      implements BuildSystem {}

  /**
   * An autoconf project.
   *
   * @param bootstrap the command that writes the configure script, or nothing if it is there
   */
  record AutotoolsBuild(String file, boolean usesHip, String bootstrap, List<String> options)
      implements BuildSystem {}
}
