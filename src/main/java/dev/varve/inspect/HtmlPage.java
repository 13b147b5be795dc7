package dev.varve.inspect;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import dev.varve.Varve;
import dev.varve.format.oci.Digest;
import dev.varve.format.oci.Json;
import java.util.Base64;
import java.util.Map;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** An inspection as one page that loads nothing else. */
public final class HtmlPage {
  private static final Pattern SLOT = Pattern.compile("\\{\\{(\\w+)}}");

  private HtmlPage() {}

  /**
   * Names in an image are a stranger's text. They reach the page only as JSON, which its script
   * sets as text, and the page's policy lets no other script run.
   */
  public static String render(String title, Inspection inspection) {
    ObjectNode data = ((ObjectNode) Json.tree(inspection)).put("title", title);
    data.set("map", Json.tree(inspection.map()));
    String script = Varve.resource(HtmlPage.class, "page.js");
    Map<String, String> slots =
        Map.of(
            "style", Varve.resource(HtmlPage.class, "page.css"),
            "script", script,
            "scriptHash",
                Base64.getEncoder().encodeToString(Digest.hasher().digest(script.getBytes(UTF_8))),
            "data", new String(Json.bytes(data), UTF_8).replace("<", "\\u003c"));
    return SLOT.matcher(Varve.resource(HtmlPage.class, "page.html"))
        .replaceAll(slot -> Matcher.quoteReplacement(slots.get(slot.group(1))));
  }
}
