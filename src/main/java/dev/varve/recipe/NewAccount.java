package dev.varve.recipe;

import com.fasterxml.jackson.annotation.JsonIgnore;
import java.util.List;

/**
 * A user that the image gains. One that it has already only joins the groups.
 *
 * @param uidIsStated false if {@code uid} is Varve's choice
 * @param groups each as {@code NAME} or {@code NAME:GID}
 */
public record NewAccount(
    String name,
    int uid,
    boolean uidIsStated,
    String home,
    List<String> groups,
    @JsonIgnore Position position) {
  public static String usualHome(String name) {
    return "/home/" + name;
  }
}
