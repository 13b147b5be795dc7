package dev.varve.cli.report;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;
import static java.util.stream.Collectors.toList;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.google.common.base.Ascii;
import com.google.common.collect.Iterables;
import com.google.common.collect.Lists;
import dev.varve.format.oci.Json;
import dev.varve.sandbox.imagetest.TestResult;
import java.io.IOException;
import java.io.OutputStream;
import java.util.Collections;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.stream.Stream;
import javax.xml.stream.XMLOutputFactory;
import javax.xml.stream.XMLStreamException;
import javax.xml.stream.XMLStreamWriter;

/** The results of tests, for people, for scripts and for CI systems. */
public record TestReport(List<TestResult> results, boolean simulated) {
  private static final int LINES_SHOWN = 30;

  /** The load test states its own reasons, and a runtime's log is long. */
  private static final int LINES_SHOWN_OF_LOAD_TEST = 5;

  public boolean passed() {
    return results.stream().noneMatch(TestResult::failed);
  }

  public String text() {
    StringBuilder text = new StringBuilder();
    if (results.stream().anyMatch(result -> !result.subject().isEmpty())) {
      text.append(table());
    }
    for (TestResult result : results) {
      if (result.subject().isEmpty() && !result.kernels().isEmpty()) {
        text.append("Kernels dispatched on ").append(result.gpu()).append(":\n");
        result
            .kernels()
            .forEach((kernel, count) -> text.append("%7d  %s\n".formatted(count, kernel)));
      }
    }
    for (TestResult result : results) {
      if (!result.passed()) {
        text.append(result.failed() ? "FAIL      " : "UNTESTED  ")
            .append(explain(result, !result.subject().isEmpty()))
            .append('\n');
      }
    }
    return Formats.printable(text + summary());
  }

  /** A row for each part of the load test, and a column for each GPU. */
  private String table() {
    List<String> gpus = results.stream().map(TestResult::gpu).distinct().toList();
    Map<List<String>, List<String>> rows = new LinkedHashMap<>();
    rows.put(List.of(), Stream.concat(Stream.of("FILE", "TEST"), gpus.stream()).toList());
    for (TestResult result :
        results.stream().sorted(Comparator.comparing(TestResult::subject)).toList()) {
      List<String> title = List.of(result.subject(), result.name());
      rows.putIfAbsent(
          title,
          Lists.newArrayList(Iterables.concat(title, Collections.nCopies(gpus.size(), "-"))));
      boolean detailed = result.passed() && !result.detail().isEmpty();
      requireNonNull(rows.get(title))
          .set(
              2 + gpus.indexOf(result.gpu()),
              detailed ? result.detail() : result.outcome().toString());
    }
    return Formats.table(List.copyOf(rows.values()));
  }

  /** Why a test did not pass, perhaps with the end of its output. */
  static String explain(TestResult result, boolean withOutput) {
    List<String> lines = withOutput ? result.output().lines().toList() : List.of();
    int shown = result.subject().isEmpty() ? LINES_SHOWN : LINES_SHOWN_OF_LOAD_TEST;
    return result.title()
        + (result.gpu().isEmpty() ? "" : " on " + result.gpu())
        + ": "
        + result.detail()
        + lines.stream()
            .skip(Math.max(0, lines.size() - shown))
            .map(line -> "\n  | " + Ascii.truncate(line, 400, "..."))
            .collect(joining());
  }

  /** One sentence, with its line end. */
  String summary() {
    String counts =
        Stream.of(TestResult.Outcome.values())
            .filter(outcome -> outcome == TestResult.Outcome.PASSED || count(results, outcome) > 0)
            .map(outcome -> count(results, outcome) + " " + outcome)
            .collect(joining(", "));
    boolean onGpu = simulated && results.stream().anyMatch(result -> !result.gpu().isEmpty());
    return "Tests: "
        + counts
        + (onGpu ? ". The GPU was simulated, so nothing was computed.\n" : ".\n");
  }

  private static long count(List<TestResult> results, TestResult.Outcome outcome) {
    return results.stream().filter(result -> result.outcome() == outcome).count();
  }

  public ObjectNode json() {
    return Json.object()
        .put("passed", passed())
        .put("simulated", simulated)
        .set("tests", Json.tree(results));
  }

  /** A suite for each GPU. What is untested counts as skipped. */
  public void writeJunit(String image, OutputStream out) throws IOException {
    try {
      XMLStreamWriter xml =
          XMLOutputFactory.newDefaultFactory().createXMLStreamWriter(out, "UTF-8");
      xml.writeStartDocument("UTF-8", "1.0");
      xml.writeStartElement("testsuites");
      xml.writeAttribute("name", legal(image));
      for (List<TestResult> suite :
          results.stream()
              .collect(groupingBy(TestResult::gpu, LinkedHashMap::new, toList()))
              .values()) {
        xml.writeStartElement("testsuite");
        xml.writeAttribute("name", suite.get(0).gpu());
        xml.writeAttribute("tests", Integer.toString(suite.size()));
        xml.writeAttribute("failures", Long.toString(count(suite, TestResult.Outcome.FAILED)));
        xml.writeAttribute("skipped", Long.toString(count(suite, TestResult.Outcome.UNTESTED)));
        for (TestResult result : suite) {
          writeCase(result, xml);
        }
        xml.writeEndElement();
      }
      xml.writeEndDocument();
      xml.flush();
    } catch (XMLStreamException e) {
      throw new IOException(e.getMessage(), e);
    }
  }

  private static void writeCase(TestResult result, XMLStreamWriter xml) throws XMLStreamException {
    xml.writeStartElement("testcase");
    xml.writeAttribute("classname", result.gpu());
    xml.writeAttribute("name", legal(result.title()));
    xml.writeAttribute("time", String.format(Locale.ROOT, "%.3f", result.seconds()));
    if (!result.passed()) {
      xml.writeStartElement(result.failed() ? "failure" : "skipped");
      xml.writeAttribute("message", legal(result.detail()));
      xml.writeCharacters(legal(result.output()));
      xml.writeEndElement();
    }
    xml.writeStartElement("system-out");
    xml.writeCharacters(legal(String.join("\n", result.kernels().keySet())));
    xml.writeEndElement();
    xml.writeEndElement();
  }

  /** XML has no way to write most control characters, nor these two. */
  private static String legal(String text) {
    return Formats.printable(text).replaceAll("[\\x{FFFE}\\x{FFFF}]", "");
  }
}
