package dev.varve.sandbox.imagetest;

import static org.assertj.core.api.Assertions.assertThat;

import com.google.common.collect.Maps;
import java.util.List;
import java.util.SortedMap;
import java.util.TreeMap;
import org.junit.jupiter.api.Test;

/** A thinned image is held to what the whole one did. */
class TestSuiteTest {
  private static TestResult passed(String detail, String... kernels) {
    SortedMap<String, Integer> counts = new TreeMap<>(Maps.toMap(List.of(kernels), kernel -> 1));
    return new TestResult(
        "matmul", "/lib.so", "gfx1100", TestResult.Outcome.PASSED, detail, "", counts, 0);
  }

  @Test
  void aSilentFallbackFewerKernelsAndALostLibraryAreFailures() {
    List<TestResult> whole = List.of(passed("9 kernels resolved", "fast"));

    assertThat(TestSuite.heldTo(whole, whole)).isEqualTo(whole);
    assertThat(TestSuite.heldTo(whole, List.of(passed("9 kernels resolved", "slow"))))
        .singleElement()
        .matches(
            result ->
                result.failed() && result.detail().startsWith("the whole image dispatches fast"));
    assertThat(TestSuite.heldTo(whole, List.of(passed("8 kernels resolved", "fast"))))
        .singleElement()
        .matches(TestResult::failed);
    assertThat(TestSuite.heldTo(whole, List.of())).singleElement().matches(TestResult::failed);
  }
}
