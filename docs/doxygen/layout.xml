<doxygenlayout version="1.0">
  <navindex>
    <tab type="mainpage" title="Overview"/>
    <tab type="pages" title="Manual" intro=" "/>
    <tab type="filelist" title="Headers" intro="Start with dynmesh.h, which has the conventions that all of them follow."/>
    <tab type="globals" title="Index" intro=" "/>
  </navindex>
  <!-- A header's opening comment comes before the lists of its names. -->
  <file>
    <detaileddescription title="About"/>
    <sourcelink/>
    <memberdecl>
      <classes title="Structs"/>
      <defines/>
      <typedefs/>
      <enums/>
      <functions/>
      <membergroups/>
    </memberdecl>
    <memberdef>
      <functions title="Functions in full"/>
      <inlineclasses title="Structs in full"/>
      <enums title="Enumerations in full"/>
      <typedefs title="Types in full"/>
      <defines title="Macros in full"/>
    </memberdef>
  </file>
</doxygenlayout>
