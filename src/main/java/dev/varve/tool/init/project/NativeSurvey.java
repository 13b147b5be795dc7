package dev.varve.tool.init.project;

/** One way to compile a project, of the several that its checkout may offer. */
interface NativeSurvey {
  /** The file that the build starts from. */
  String file();

  boolean usesHip();

  BuildSystem report(Needs needs);
}
