// What the layer's edits look for: >= 2047000
auto rocBlasDataType() {
  fail("no type passed");
}
