<!-- The sections of a page: of a struct's, and of every other, which Doxygen knows as a group. -->
<doxygenlayout version="1.0">
  <class>
    <briefdescription visible="yes"/>
    <includes visible="yes"/>
    <!-- Doxygen warns of a member with no comment only while it writes this list. -->
    <memberdecl>
      <publicattributes title="Members"/>
    </memberdecl>
    <detaileddescription title="DESCRIPTION"/>
    <memberdef>
      <variables title="MEMBERS"/>
    </memberdef>
  </class>
  <group>
    <memberdecl>
      <defines title="SYNOPSIS"/>
      <typedefs title="SYNOPSIS"/>
      <enums title="SYNOPSIS"/>
      <functions title="SYNOPSIS"/>
    </memberdecl>
    <detaileddescription title="DESCRIPTION"/>
    <memberdef>
      <enums title="VALUES"/>
    </memberdef>
  </group>
</doxygenlayout>
