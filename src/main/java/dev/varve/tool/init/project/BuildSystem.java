package dev.varve.tool.init.project;

import java.util.List;
import java.util.Optional;

/** How a project is built. */
public sealed interface BuildSystem {
  /** The file that the build starts from. */
  String file();

  /** Whether its build files lead to HIP, with the settings that were found. */
  boolean usesHip();

  /** The folder of that file. */
  default String source() {
    return Checkout.folderOf(file());
  }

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
   * @param oldPolicies whether it asks for a CMake so old that CMake 4 refuses it
   */
  record CMakeBuild(
      String file,
      boolean usesHip,
      Compiler compiler,
      List<Setting> options,
      boolean installs,
      boolean oldPolicies)
      implements BuildSystem {}

  /** A Meson project. */
  record MesonBuild(
      String file,
      boolean usesHip,
      Compiler compiler,
      List<Setting> options,
      boolean installs,
      FixedGpus fixedGpus)
      implements BuildSystem {}

  /**
   * A project that has only makefiles.
   *
   * @param namesCompiler whether they name HIP's compiler
   * @param goals the arguments that choose what to build; none for the default goal
   */
  record MakeBuild(
      String file,
      boolean usesHip,
      boolean namesCompiler,
      List<Setting> variables,
      List<String> goals,
      boolean installs,
      FixedGpus fixedGpus)
      implements BuildSystem {}

  /** The build files that name GPUs themselves, and a pattern of the flags that do. */
  record FixedGpus(List<String> files, String pattern) {}

  /**
   * A Python package.
   *
   * @param buildRequirements those that it needs only in order to build
   * @param inner the CMake or Meson build that it runs, if any
   */
  record PythonBuild(
      String file,
      boolean usesHip,
      List<String> requirements,
      List<String> buildRequirements,
      Optional<BuildSystem> inner)
      implements BuildSystem {}

  /** A project that has no build file which {@code init} can read. */
  record UnknownBuild() implements BuildSystem {
    @Override
    public String file() {
      return "its sources";
    }

    @Override
    public boolean usesHip() {
      return false;
    }
  }

  /**
   * An autoconf project.
   *
   * @param bootstrap the command that writes the configure script, or nothing if it is there
   */
  record AutotoolsBuild(String file, boolean usesHip, String bootstrap, List<String> options)
      implements BuildSystem {}
}
