<root>
	<Spawner/>
	<Door/>
</root>
