<root>
	<HIT> FIXED_DICT
		<Properties>
			<target> <Type> UINT32 </Type> </target>
			<place> <Type> VECTOR3 </Type> </place>
			<damage> <Type> UINT16 </Type> </damage>
			<kind> <Type> UINT8 </Type> </kind>
		</Properties>
	</HIT>
	<SLOT> FIXED_DICT
		<Properties>
			<kind> <Type> UINT16 </Type> </kind>
			<serial> <Type> UINT32 </Type> </serial>
			<count> <Type> UINT16 </Type> </count>
		</Properties>
	</SLOT>
</root>
