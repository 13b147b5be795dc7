package dev.varve.sandbox.imagetest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNullElse;

import com.google.common.base.Splitter;
import com.google.common.math.IntMath;
import com.google.errorprone.annotations.FormatMethod;
import dev.varve.InputException;
import dev.varve.Varve;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Name;
import dev.varve.gpu.rocm.Target;
import dev.varve.gpu.rocm.Targets;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.math.RoundingMode;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * One GPU as the amdgpu driver describes it in sysfs. The preloaded stand-in for that driver leads
 * the runtime to these files, and answers its requests.
 */
public record SimulatedGpu(Target target) implements TestGpu {
  /** As in {@code driver.h}. */
  private static final int GPU_ID = 1000;

  private static final long FIRST_SIMD_ID = 0x80001000L;
  private static final int AQL_DOORBELLS = 2 << 12;
  private static final int SECOND_STEPPING = 1 << 22;
  private static final int SRAM_ECC = 1 << 26;

  /** With shared virtual memory, what the host pins keeps its address. */
  private static final int SHARED_VIRTUAL_MEMORY = 1 << 27;

  /** Memory that the CPU cannot see, so that each code object is copied there by a packet. */
  private static final int PRIVATE_HEAP = 2;

  /** A row of {@code gpus.txt}. */
  private record Figures(int units, int engines, int dies, long gibibytes, int localKibibytes) {
    static final NavigableMap<Target, Figures> ALL = new TreeMap<>();

    static {
      for (String line : Varve.resource(Figures.class, "gpus.txt").lines().toList()) {
        List<String> row = Splitter.on(' ').omitEmptyStrings().splitToList(line);
        if (!line.startsWith("#")) {
          int[] numbers = row.subList(1, 6).stream().mapToInt(Integer::parseInt).toArray();
          ALL.put(
              Target.parse(row.get(0)),
              new Figures(numbers[0], numbers[1], numbers[2], numbers[3], numbers[4]));
        }
      }
    }

    /** A processor that the table lacks gets those of the nearest one before it. */
    static Figures of(Target gpu) {
      return requireNonNullElse(ALL.floorEntry(Target.parse(gpu.processor())), ALL.firstEntry())
          .getValue();
    }
  }

  public SimulatedGpu {
    if (target.member().isGeneric() || target.isPortable()) {
      throw new InputException(
          target + " is no GPU that could be simulated; name one such as gfx1100");
    }
  }

  /** One for each target. SPIR-V is for any GPU, so it adds none to others. */
  public static List<TestGpu> of(Targets targets) {
    Targets gpus = targets.filter(target -> !target.isPortable());
    return (gpus.isEmpty() ? targets : gpus)
        .list().stream().<TestGpu>map(SimulatedGpu::new).toList();
  }

  /** Writes the files that the stand-in shows in {@code /dev} and {@code /sys}. */
  void writeFiles(String folder, EntrySink sink) throws IOException {
    for (Map.Entry<String, String> file : files().entrySet()) {
      byte[] text = file.getValue().getBytes(UTF_8);
      Name name = Name.of(folder + "/" + file.getKey());
      sink.add(Entry.file(name, 0666, text.length), new ByteArrayInputStream(text));
    }
  }

  /** Settings that make ROCm do everything through packets that the stand-in understands. */
  Map<String, String> variables() {
    Map<String, String> variables = new HashMap<>();
    variables.put("VARVE_SIMULATED_GPU", target.member().toString());
    variables.put("HSA_ENABLE_SDMA", "0");
    // HIP's own copy kernels would not run, and nor would one for a small code object.
    variables.put("GPU_FORCE_BLIT_COPY_SIZE", "0");
    variables.put("HSA_CO_DMACOPY_SIZE", "0");
    // From ROCm 7, hipMallocAsync would map its pool through libdrm.
    variables.put("DEBUG_HIP_MEM_POOL_VMHEAP", "0");
    // Textures would need each family's tiling.
    variables.put("HSA_DISABLE_IMAGE", "1");
    // ROCm 6.4's cache may return another compressed bundle's code.
    variables.put("AMD_COMGR_CACHE", "0");
    if (target.isStrict()) {
      variables.put("HSA_DISABLE_GFX12_STRICT", "0");
    }
    Optional.ofNullable(target.features().get("xnack"))
        .ifPresent(on -> variables.put("HSA_XNACK", on ? "1" : "0"));
    return variables;
  }

  /** The text of each file, by its path. Node 0 is the CPU, and node 1 the GPU. */
  Map<String, String> files() {
    Figures figures = Figures.of(target.member());
    Map<String, String> topology = new TreeMap<>();
    topology.put("generation_id", "1");
    topology.put("system_properties", lines("platform_oem 0, platform_id 0, platform_rev 0"));
    topology.put("nodes/0/gpu_id", "0");
    topology.put("nodes/0/name", "");
    topology.put(
        "nodes/0/properties",
        lines(
            "cpu_cores_count 1, simd_count 0, mem_banks_count 1, caches_count 0, io_links_count 1, cpu_core_id_base 0, gfx_target_version 0, max_engine_clk_ccompute 3000"));
    topology.put("nodes/1/gpu_id", Integer.toString(GPU_ID));
    topology.put("nodes/1/name", target.member().processor());
    topology.put("nodes/1/properties", properties(figures));
    for (int i = 0; i < 2; i++) {
      topology.put(
          "nodes/" + i + "/mem_banks/0/properties",
          lines(
              "heap_type %d, size_in_bytes %d, flags 0, width 64, mem_clk_max 1000",
              i * PRIVATE_HEAP, figures.gibibytes << 30));
      topology.put(
          "nodes/" + i + "/io_links/0/properties",
          lines("type 2, node_from %d, node_to %d, weight 20, flags 1", i, 1 - i));
      topology.put(
          "nodes/1/caches/" + i + "/properties",
          lines(
              "processor_id_low %d, level %d, size %d, cache_line_size 128, type 9",
              FIRST_SIMD_ID, i + 1, 32 << (7 * i)));
    }
    Map<String, String> files = new TreeMap<>();
    for (String folder : List.of("sys/class", "sys/devices/virtual")) {
      topology.forEach(
          (name, text) -> files.put(folder + "/kfd/kfd/topology/" + name, text + "\n"));
    }
    files.putAll(
        Map.of("sys/module/amdgpu/initstate", "live\n", "dev/kfd", "", "dev/dri/renderD128", ""));
    return files;
  }

  private String properties(Figures figures) {
    // gfx90a is the version 9.0.10, and gfx1100 is 11.0.0.
    String digits = target.member().device().substring("gfx".length());
    int major = Integer.parseInt(digits.substring(0, digits.length() - 2));
    int rest = Integer.parseInt(digits.substring(digits.length() - 2), 16);
    boolean rdna = major >= 10;
    int simds = rdna ? 2 : 4;
    int arrays = rdna && figures.units > 2 ? 2 : 1;
    int capabilities =
        AQL_DOORBELLS
            | SHARED_VIRTUAL_MEMORY
            | (target.member().device().equals("gfx1250") && !target.isStrict()
                ? SECOND_STEPPING
                : 0)
            | (target.features().getOrDefault("sramecc", true) ? SRAM_ECC : 0);
    int version = major * 10_000 + rest / 16 * 100 + rest % 16;
    int units = IntMath.divide(figures.units, figures.engines * arrays, RoundingMode.UP);
    return String.join(
        "\n",
        lines("cpu_cores_count 0, mem_banks_count 1, caches_count 2, io_links_count 1"),
        lines("gfx_target_version %d, capability %d", version, capabilities),
        lines(
            "simd_count %d, simd_per_cu %d, simd_id_base %d",
            figures.units * simds, simds, FIRST_SIMD_ID),
        lines(
            "array_count %d, simd_arrays_per_engine %d, num_xcc %d",
            figures.engines * arrays, arrays, figures.dies),
        lines("cu_per_simd_array %d", units),
        lines("wave_front_size %d, max_waves_per_simd %d", rdna ? 32 : 64, rdna ? 16 : 8),
        lines("lds_size_in_kb %d, max_slots_scratch_cu 32", figures.localKibibytes),
        lines(
            "vendor_id 4098, device_id 65535, location_id 256, drm_render_minor 128, unique_id 1"),
        lines("num_sdma_engines 2, num_sdma_queues_per_engine 2, num_cp_queues 8"),
        lines("max_engine_clk_fcompute 2000, fw_version 1000"));
  }

  @FormatMethod
  private static String lines(String properties, Object... values) {
    return String.format(Locale.ROOT, properties, values).replace(", ", "\n");
  }
}
