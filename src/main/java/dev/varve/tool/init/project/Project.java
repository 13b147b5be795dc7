package dev.varve.tool.init.project;

import dev.varve.gpu.rocm.Targets;
import dev.varve.tool.init.knowledge.Catalog;

/** What every survey of a checkout starts from. */
record Project(Checkout checkout, Catalog catalog, SourceScan sources, Targets targets) {}
