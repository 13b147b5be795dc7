package dev.varve.input.source;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.joining;

import dev.varve.Varve;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.EntrySink;
import dev.varve.format.tar.Globs;
import dev.varve.format.tar.Name;
import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;

/** Removes the files of a bootstrapped system that depend on the host or its mmdebstrap. */
final class BaseFilter implements EntrySink {
  private static final Globs LEFT_OUT =
      Globs.parse(
"""
/dev /etc/apt/sources.list /etc/apt/sources.list.d/* /etc/hostname /etc/machine-id
/etc/resolv.conf /var/cache/apt/*.bin /var/cache/debconf/*-old /var/cache/ldconfig/aux-cache
/var/lib/dpkg/*-old /var/lib/dpkg/arch /var/lib/dpkg/available /var/lib/dpkg/cmethopt
/var/log/*.log /var/log/apt/*
""");

  private record Addition(Entry entry, InputStream body) {}

  private final EntrySink sink;
  private final Deque<Addition> additions = new ArrayDeque<>();

  /** Entries must come in name order, and leave in it. */
  BaseFilter(List<String> aptSources, EntrySink sink) {
    this.sink = sink;
    byte[] list = aptSources.stream().map(line -> line + "\n").collect(joining()).getBytes(UTF_8);
    // The engine fills /dev, and device files would stop a rootless unpacker.
    additions.add(
        new Addition(Entry.directory(Name.of("dev"), 0755), InputStream.nullInputStream()));
    additions.add(
        new Addition(
            Entry.file(Name.of("etc/apt/sources.list"), 0644, list.length),
            new ByteArrayInputStream(list)));
  }

  @Override
  public void add(Entry entry, InputStream body) throws IOException {
    while (!additions.isEmpty() && additions.getFirst().entry.name().compareTo(entry.name()) < 0) {
      Addition addition = additions.removeFirst();
      sink.add(addition.entry, addition.body);
    }
    if (!LEFT_OUT.matches(entry.name())) {
      sink.add(entry.withMtime(Varve.EPOCH.getEpochSecond()), body);
    }
  }
}
