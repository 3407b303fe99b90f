<root>
	<ITEM> FIXED_DICT
		<Properties>
			<kind> <Type> UINT8 </Type> </kind>
			<count> <Type> UINT8 <Default> 1 </Default> </Type> </count>
			<gems> <Type> ARRAY <of> INT8 </of> </Type> </gems>
		</Properties>
		<AllowNone> true </AllowNone>
	</ITEM>
</root>
