/** Reads the files in which dpkg, rpm and pip note what they have installed. */
@NullMarked
package dev.varve.inspect.database;

import org.jspecify.annotations.NullMarked;
