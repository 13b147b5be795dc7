package dev.varve.tool.init;

import static java.util.stream.Collectors.joining;

import dev.varve.tool.init.project.BuildSystem;
import dev.varve.tool.init.project.BuildSystem.AutotoolsBuild;
import dev.varve.tool.init.project.BuildSystem.CMakeBuild;
import dev.varve.tool.init.project.BuildSystem.Compiler;
import dev.varve.tool.init.project.BuildSystem.MakeBuild;
import dev.varve.tool.init.project.BuildSystem.MesonBuild;
import dev.varve.tool.init.project.BuildSystem.PythonBuild;
import dev.varve.tool.init.project.Setting;
import dev.varve.tool.init.project.Survey;
import java.util.ArrayList;
import java.util.List;

/** Writes the layer that builds the project itself. */
record ProjectLayer(Survey survey, RocmBase base, ProjectSource source, YamlLines out) {
  void write() {
    List<Setting> environment = new ArrayList<>(survey.needs().environment());

    out.layer("name: project");
    if (survey.build() instanceof CMakeBuild cmake) {
      cmake(cmake, environment);
    } else if (survey.build() instanceof PythonBuild python) {
      python(python, environment);
    } else if (survey.build() instanceof AutotoolsBuild autotools) {
      autotools(autotools, environment);
    } else if (survey.build() instanceof MesonBuild meson) {
      environment.addAll(mesonEnvironment(meson));
      scripted(environment, BuildScript.meson(meson, survey.hip()));
    } else {
      environment.addAll(hipccTargets());
      scripted(
          environment,
          survey.build() instanceof MakeBuild make
              ? BuildScript.make(make, survey.hip())
              : BuildScript.skeleton());
    }
  }

  private void cmake(CMakeBuild cmake, List<Setting> environment) {
    String folder = cmake.source().equals(".") ? "" : ", source: " + scalar(cmake.source());
    out.add(4, "uses: hip-project")
        .add(4, "with: {cxx-compiler: " + compiler(cmake) + folder + "}");
    if (!survey.hip()) {
      out.add(4, "hip: false");
    }
    environment.addAll(cmakeEnvironment(cmake));
    common(environment);
    List<Setting> options = new ArrayList<>(cmake.options());
    if (survey.needs().usesTorch()) {
      options.add(
          new Setting(
              "Torch_DIR",
              "/opt/venv/lib/python3.12/site-packages/torch/share/cmake/Torch",
              "from the layer pytorch"));
    }
    if (!cmake.installs()) {
      options.add(new Setting("CMAKE_SKIP_BUILD_RPATH", "ON", "the programs leave the build tree"));
    }
    if (!options.isEmpty()) {
      out.add(4, "cmake:").settings(6, "options", options);
    }
    if (!cmake.installs()) {
      out.script(4, "run", BuildScript.collect());
    }
  }

  private void python(PythonBuild python, List<Setting> environment) {
    BuildSystem inner = python.inner().orElse(python);
    if (inner instanceof CMakeBuild cmake) {
      environment.add(new Setting("CXX", compiler(cmake), "for CMake"));
      environment.addAll(cmakeEnvironment(cmake));
      String arguments =
          cmake.options().stream()
              .map(option -> " -D" + option.name() + "=" + option.value())
              .collect(joining());
      // Unlike a cmake step, pip does not pass the targets on.
      String targets = "-DGPU_TARGETS=%1$s -DAMDGPU_TARGETS=%1$s -DCMAKE_HIP_ARCHITECTURES=%1$s";
      environment.add(
          new Setting(
              "CMAKE_ARGS",
              targets.formatted("${{ join(targets, ';') }}") + arguments,
              "its CMake options"));
    } else if (inner instanceof MesonBuild meson) {
      environment.addAll(mesonEnvironment(meson));
    } else if (survey.hip() && !survey.needs().usesTorch()) {
      environment.add(new Setting("CXX", "hipcc", "compiles HIP as C++"));
      environment.addAll(hipccTargets());
    }
    scripted(environment, BuildScript.wheel(python, survey.hip()));
    out.add(4, "export: dist/*.whl # 'varve build --export DIR' writes the wheel");
  }

  private void scripted(List<Setting> environment, List<String> script) {
    ownLayer(environment);
    out.script(4, "run", script);
  }

  private void autotools(AutotoolsBuild autotools, List<Setting> environment) {
    environment.addAll(hipccTargets());
    ownLayer(environment);
    out.add(4, "autotools:");
    if (!autotools.bootstrap().isEmpty()) {
      out.add(6, "bootstrap: " + autotools.bootstrap());
    }

    out.list(
        6,
        "options",
        autotools.options().stream()
            .map(option -> option.equals("--with-rocm") ? option + "=/opt/rocm" : option)
            .toList());
  }

  private void ownLayer(List<Setting> environment) {
    if (survey.hip()) {
      out.add(4, "hip: true").add(4, "memory: {compile: 2GB}");
    }
    out.add(4, "ccache: true");
    common(environment);
  }

  private void common(List<Setting> environment) {
    source.write(out);
    survey
        .needs()
        .download()
        .ifPresent(
            place -> out.add(4, "network: true # " + YamlLines.oneLine(place) + " downloads"));
    out.settings(4, "build-env", environment);
  }

  private List<Setting> cmakeEnvironment(CMakeBuild cmake) {
    List<Setting> environment = new ArrayList<>();
    if (compiler(cmake).equals("hipcc")) {
      environment.addAll(hipccTargets());
    }

    if (cmake.oldPolicies() && !base.cmake().startsWith("3.")) {
      environment.add(
          new Setting("CMAKE_POLICY_VERSION_MINIMUM", "3.5", "CMake 4 refuses older projects"));
    }
    return environment;
  }

  private List<Setting> mesonEnvironment(MesonBuild meson) {
    List<Setting> environment = new ArrayList<>(hipccTargets());
    if (meson.compiler() == Compiler.HIPCC || (survey.hip() && !meson.usesHip())) {
      environment.add(new Setting("CXX", "ccache hipcc", "compiles HIP as C++"));
    }
    return environment;
  }

  private List<Setting> hipccTargets() {
    return survey.hip()
        ? List.of(
            new Setting(
                "HCC_AMDGPU_TARGET", "${{ join(targets, ',') }}", "where hipcc is given no GPU"))
        : List.of();
  }

  private String compiler(CMakeBuild cmake) {
    return switch (cmake.compiler()) {
      case GCC -> survey.hip() && !cmake.usesHip() ? "hipcc" : "g++";
      case CLANG -> base.clang();
      case HIPCC -> "hipcc";
    };
  }

  private static String scalar(String text) {
    return YamlLines.scalar(YamlLines.literal(text));
  }
}
