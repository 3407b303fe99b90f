<root>
  <STRAP> FIXED_DICT
    <Properties> <wear> <Type> UINT8 </Type> </wear> </Properties>
    <AllowNone> true </AllowNone>
  </STRAP>
  <BAG> FIXED_DICT
    <Properties>
      <gems>  <Type> ARRAY <of> UINT8 </of> </Type> </gems>
      <strap> <Type> STRAP </Type> </strap>
    </Properties>
  </BAG>
  <!-- It has two fields called `gems`. -->
  <POUCH> FIXED_DICT
    <Parent> BAG </Parent>
    <Properties> <gems> <Type> INT16 </Type> </gems> </Properties>
  </POUCH>
  <!-- Words that C++ or TypeScript keeps for itself. -->
  <WORDS> CLASS
    <Properties>
      <class>     <Type> UINT8 </Type> </class>
      <errno>     <Type> UINT8 </Type> </errno>
      <__proto__> <Type> STRAP </Type> </__proto__>
    </Properties>
  </WORDS>
  <!-- A field of each data type. -->
  <EVERYTHING> FIXED_DICT
    <Properties>
      <int8>    <Type> INT8 </Type> </int8>
      <int16>   <Type> INT16 </Type> </int16>
      <int32>   <Type> INT32 </Type> </int32>
      <int64>   <Type> INT64 </Type> </int64>
      <uint8>   <Type> UINT8 </Type> </uint8>
      <uint16>  <Type> UINT16 </Type> </uint16>
      <uint32>  <Type> UINT32 </Type> </uint32>
      <uint64>  <Type> UINT64 </Type> </uint64>
      <float32> <Type> FLOAT32 </Type> </float32>
      <float64> <Type> FLOAT64 </Type> </float64>
      <vector2> <Type> VECTOR2 </Type> </vector2>
      <vector3> <Type> VECTOR3 </Type> </vector3>
      <vector4> <Type> VECTOR4 </Type> </vector4>
      <string>  <Type> STRING </Type> </string>
      <unicode> <Type> UNICODE_STRING </Type> </unicode>
      <wide>    <Type> WSTRING </Type> </wide>
      <blob>    <Type> BLOB </Type> </blob>
      <python>  <Type> PYTHON </Type> </python>
      <mailbox> <Type> MAILBOX </Type> </mailbox>
      <link>    <Type> UDO_REF </Type> </link>
      <noLink>  <Type> UDO_REF </Type> </noLink>
      <user>    <Type> USER_TYPE <implementedBy> Banner.converter </implementedBy> </Type> </user>
      <pair>    <Type> ARRAY <of> STRING </of> <size> 2 </size> </Type> </pair>
      <tuple>   <Type> TUPLE <of> INT64 </of> </Type> </tuple>
      <pouch>   <Type> POUCH </Type> </pouch>
      <words>   <Type> WORDS </Type> </words>
    </Properties>
  </EVERYTHING>
</root>
