<root>
	<ClientServerEntities>
		<Hero/>
		<Wolf/>
		<Secret/>
	</ClientServerEntities>
</root>
