<?xml version="1.0" encoding="UTF-8"?>
<assembly xmlns="http://maven.apache.org/ASSEMBLY/2.2.0">
  <id>dist</id>
  <formats>
    <format>tar.gz</format>
  </formats>
  <!-- Every mode is stated, so that the archive does not depend on the umask. -->
  <files>
    <file>
      <source>src/dist/varve.sh</source>
      <outputDirectory>bin</outputDirectory>
      <destName>varve</destName>
      <fileMode>0755</fileMode>
    </file>
    <file>
      <source>src/dist/launch.sh</source>
      <outputDirectory>lib</outputDirectory>
      <fileMode>0644</fileMode>
    </file>
    <file>
      <source>${project.build.directory}/varve.jar</source>
      <outputDirectory>lib</outputDirectory>
      <fileMode>0644</fileMode>
    </file>
    <file>
      <source>src/dist/completion.sh</source>
      <outputDirectory>share/bash-completion/completions</outputDirectory>
      <destName>varve</destName>
      <fileMode>0644</fileMode>
    </file>
    <file>
      <source>LICENSE</source>
      <fileMode>0644</fileMode>
    </file>
  </files>
</assembly>
