package dev.varve.builder.slim;

import com.google.common.collect.Maps;
import dev.varve.format.layer.Listing;
import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.DeviceCode;
import dev.varve.inspect.Binary;
import dev.varve.inspect.LayerIndex;
import dev.varve.inspect.Wheels;
import java.util.SortedMap;
import java.util.TreeMap;

/** What one layer or wheel holds: its names, and the files that have device code or may have. */
record LayerSurvey(Listing listing, SortedMap<Name, DeviceCode.Finding> code) {
  static LayerSurvey of(LayerIndex index) {
    SortedMap<Name, DeviceCode.Finding> code =
        new TreeMap<>(Maps.transformValues(index.facts().binaries(), Binary::code));
    code.keySet().removeIf(Wheels::is);
    code.values()
        .removeIf(one -> one instanceof DeviceCode.None || one instanceof DeviceCode.Standalone);
    return new LayerSurvey(index.listing(), code);
  }
}
