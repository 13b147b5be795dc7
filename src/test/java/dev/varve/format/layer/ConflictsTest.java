package dev.varve.format.layer;

import static org.assertj.core.api.Assertions.assertThatCode;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.varve.VarveException;
import dev.varve.format.tar.Entry;
import dev.varve.format.tar.Name;
import dev.varve.testing.Members;
import java.io.IOException;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ConflictsTest {
  private static Members parse(String lines) {
    return Members.of(lines.split(" "));
  }

  /** {@code mkl} and {@code mpi} are siblings on {@code base}, and {@code app} sees them all. */
  private static void check(Members mkl, Members mpi, Members app) throws IOException {
    Conflicts.check(
        List.of(
            new Conflicts.Named("base", Listing.of(Members.of("d/", "d/f=base", "x=base"))),
            new Conflicts.Named("mkl", Listing.of(mkl)),
            new Conflicts.Named("mpi", Listing.of(mpi)),
            new Conflicts.Named("app", Listing.of(app))),
        (later, earlier) -> later.equals("app") || earlier.equals("base"));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          x=1         | x=2       | /x: 'mkl' and 'mpi' give it different contents
          a=1 x=>a    | x=2       | /x: 'mkl' and 'mpi' give it different contents
          x->a        | x->b      | /x: 'mkl' and 'mpi' link it to a and b
          x=1         | -x        | /x: 'mkl' makes it a file, and 'mpi' removes it
          -d          | d/ d/g=   | /d/g: 'mpi' writes it, but 'mkl' removes /d
          d/ d/g=     | d/ d/*    | /d/g: 'mkl' writes it, but 'mpi' empties /d
          d/ d/g=     | d->other  | /d/g: 'mkl' writes it, but 'mpi' replaces the folder /d
          """)
  void namesThePathAndBothLayers(String mkl, String mpi, String message) {
    assertThatThrownBy(() -> check(parse(mkl), parse(mpi), Members.of("other=")))
        .isInstanceOf(VarveException.class)
        .hasMessageContaining(message);
  }

  @ParameterizedTest
  @CsvSource({
    "d/ d/a= x=1, d/ d/b= x=1, y=",
    "-x, -x, y=",
    "a=1 x=>a, x=1, y=",
    "x=1, x=2, x=3",
    "x=1, x=2, -x",
    "d/ d/f=1, d/ d/f=2, -d",
    "-d, d/ d/g=, d/ d/*"
  })
  void acceptsWhatAgreesOrIsSettled(String mkl, String mpi, String app) {
    assertThatCode(() -> check(parse(mkl), parse(mpi), parse(app))).doesNotThrowAnyException();
  }

  @Test
  void comparesModesAndOwners() {
    Entry folder = Entry.directory(Name.of("d"), 0755);
    assertThatThrownBy(
            () -> check(parse("d/"), new Members().with(folder.withMode(01777)), Members.of()))
        .hasMessageContaining("modes 755 and 1777");
    assertThatThrownBy(
            () -> check(parse("d/"), new Members().with(folder.withOwner(1, 2)), Members.of()))
        .hasMessageContaining("owners 0:0 and 1:2");
  }

  @Test
  void showsOnlyTheFirstFew() {
    assertThatThrownBy(
            () -> check(parse("a= b= c= e= f= g= h="), parse("a/ b/ c/ e/ f/ g/ h/"), Members.of()))
        .hasMessageContainingAll("/f:", "and 2 more")
        .hasMessageNotContaining("/g:");
  }
}
