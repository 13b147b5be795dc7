package dev.varve.builder.pipeline;

import dev.varve.inspect.check.Finding;
import dev.varve.sandbox.imagetest.TestResult;
import java.util.List;
import java.util.stream.Stream;

/**
 * What speaks for or against shipping an image.
 *
 * @param findings those that the image file does not allow
 * @param strict whether a warning counts as an error does
 */
public record Judgement(List<Finding> findings, boolean strict, List<TestResult> tests) {
  /** Whether the image and the exports are kept from their outputs. */
  public boolean refuses() {
    return findings.stream().anyMatch(finding -> finding.fails(strict))
        || tests.stream().anyMatch(TestResult::failed);
  }

  Judgement plus(List<Finding> more) {
    return new Judgement(Stream.concat(findings.stream(), more.stream()).toList(), strict, tests);
  }

  Judgement with(List<TestResult> results) {
    return new Judgement(findings, strict, results);
  }
}
