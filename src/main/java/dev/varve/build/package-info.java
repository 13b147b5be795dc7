/**
 * Schedules steps, captures layers and assembles images. It reports through events and never
 * prints.
 */
@NullMarked
package dev.varve.build;

import org.jspecify.annotations.NullMarked;
