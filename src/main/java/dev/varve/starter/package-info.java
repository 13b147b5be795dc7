/** The first ten minutes: an image file for a project, and a check-up of the machine. */
@NullMarked
package dev.varve.starter;

import org.jspecify.annotations.NullMarked;
