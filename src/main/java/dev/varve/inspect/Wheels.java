package dev.varve.inspect;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import dev.varve.format.tar.Name;
import dev.varve.gpu.elf.DeviceCode;
import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.EOFException;
import java.io.IOException;
import java.io.InputStream;
import java.io.SequenceInputStream;
import java.nio.channels.Channels;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import java.util.zip.ZipException;
import java.util.zip.ZipInputStream;
import org.apache.commons.io.input.CloseShieldInputStream;

/** Python wheels that lie in an image as files, to be installed later. */
public final class Wheels {
  private Wheels() {}

  public static boolean is(Name name) {
    return name.fileName().endsWith(".whl");
  }

  /** The device code that is embedded in the members, taken together. */
  static DeviceCode.Finding deviceCode(FileChannel wheel, Path scratch) throws IOException {
    List<DeviceCode.Found> found = new ArrayList<>();
    InputStream bytes = CloseShieldInputStream.wrap(Channels.newInputStream(wheel.position(0)));
    try (FileSpool spool = new FileSpool(scratch);
        ZipInputStream members = new ZipInputStream(new BufferedInputStream(bytes), ISO_8859_1)) {
      while (members.getNextEntry() != null) {
        byte[] prefix = members.readNBytes(DeviceCode.PREFIX);
        InputStream whole =
            new SequenceInputStream(
                new ByteArrayInputStream(prefix), CloseShieldInputStream.wrap(members));
        if (DeviceCode.mayHold(prefix)
            && DeviceCode.read(spool.hold(whole)) instanceof DeviceCode.Found code) {
          found.add(code);
        }
      }
    } catch (ZipException | EOFException | IllegalArgumentException e) {
      return new DeviceCode.Unknown("it is no readable zip file");
    }
    return found.isEmpty()
        ? new DeviceCode.None()
        : found.stream().reduce(DeviceCode.Found::plus).orElseThrow();
  }
}
