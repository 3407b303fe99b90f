<root>
  <Mirror/>
  <union/>
  <FILE/>
  <Mirror_Stub/>
</root>
