package dev.varve;

import com.google.common.base.Splitter;
import java.nio.file.Path;
import java.util.List;
import java.util.regex.MatchResult;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Parses the kernel's mount table, in the format of proc_pid_mountinfo(5). */
public final class MountInfo {
  public static final Path FILE = Path.of("/proc/self/mountinfo");

  private static final int MOUNT_POINT_FIELD = 4;
  private static final Pattern OCTAL_ESCAPE = Pattern.compile("\\\\([0-7]{3})");

  private MountInfo() {}

  public static List<String> mountPoints(String table) {
    return Splitter.on('\n')
        .omitEmptyStrings()
        .splitToStream(table)
        .map(line -> line.split(" ", -1)[MOUNT_POINT_FIELD])
        .map(point -> OCTAL_ESCAPE.matcher(point).replaceAll(MountInfo::unescape))
        .toList();
  }

  private static String unescape(MatchResult escape) {
    return Matcher.quoteReplacement(Character.toString(Integer.parseInt(escape.group(1), 8)));
  }
}
