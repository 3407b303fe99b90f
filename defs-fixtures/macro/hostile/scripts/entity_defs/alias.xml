<root>
	<SELF> FIXED_DICT
		<Properties>
			<self> <Type> UINT8 </Type> </self>
			<Self> <Type> UINT8 </Type> </Self>
			<reader> <Type> UINT8 </Type> </reader>
			<writer> <Type> UINT8 </Type> </writer>
			<descent> <Type> UINT8 </Type> </descent>
			<index> <Type> UINT8 </Type> </index>
		</Properties>
	</SELF>
	<OPTION> FIXED_DICT <AllowNone> true </AllowNone>
		<Properties>
			<type> <Type> SELF </Type> </type>
			<Type> <Type> STRING </Type> </Type>
			<default> <Type> ARRAY <of> SELF </of> </Type> </default>
			<0> <Type> UINT8 </Type> </0>
		</Properties>
	</OPTION>
	<VEC> FIXED_DICT <TypeName> Result </TypeName>
		<Properties>
			<clone> <Type> OPTION </Type> </clone>
			<encode> <Type> UNICODE_STRING </Type> </encode>
		</Properties>
	</VEC>
	<CLASH> FIXED_DICT
		<Properties>
			<size> <Type> INT8 </Type> </size>
		</Properties>
	</CLASH>
	<DIGIT> USER_TYPE <implementedBy> 1._ </implementedBy> </DIGIT>
	<WIDE> FIXED_DICT
		<Properties>
			<reader> <Type> UINT8 </Type> </reader>
			<1> <Type> DIGIT </Type> </1>
			<f0> <Type> UINT8 </Type> </f0>
			<f1> <Type> INT16 </Type> </f1>
			<f2> <Type> FLOAT32 </Type> </f2>
			<f3> <Type> UINT8 </Type> </f3>
			<f4> <Type> INT16 </Type> </f4>
			<f5> <Type> FLOAT32 </Type> </f5>
			<f6> <Type> UINT8 </Type> </f6>
			<f7> <Type> INT16 </Type> </f7>
			<f8> <Type> FLOAT32 </Type> </f8>
			<f9> <Type> UINT8 </Type> </f9>
			<f10> <Type> INT16 </Type> </f10>
			<f11> <Type> FLOAT32 </Type> </f11>
			<f12> <Type> UINT8 </Type> </f12>
			<f13> <Type> INT16 </Type> </f13>
			<f14> <Type> FLOAT32 </Type> </f14>
			<f15> <Type> UINT8 </Type> </f15>
			<f16> <Type> INT16 </Type> </f16>
			<f17> <Type> FLOAT32 </Type> </f17>
		</Properties>
	</WIDE>
	<OK> USER_TYPE <implementedBy> Ok._ </implementedBy> </OK>
	<DEREF> USER_TYPE <implementedBy> Deref._ </implementedBy> </DEREF>
	<MARKUP> USER_TYPE <implementedBy> a`b.[c] </implementedBy> </MARKUP>
</root>
